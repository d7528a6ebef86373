/* registry.h - series of numbers, changed from any thread and rendered as Prometheus text.
 *
 * Each series has an owner, such as a job or a queue, and goes when that is forgotten. A job has
 * one series in a family, which other labels replace. Series of
 * different owners with the same labels are rendered as their sum; a histogram belongs to the
 * process. The lock is held only to change
 * a number or to copy the series, never while rendering them. */
#ifndef TEPHRA_TOOLS_SCHEDULER_METRICS_REGISTRY_H
#define TEPHRA_TOOLS_SCHEDULER_METRICS_REGISTRY_H

#include "core/base/buffer.h"

#define LABEL_LIMIT 3

enum family_type {
    FAMILY_GAUGE,
    FAMILY_COUNTER,
    FAMILY_HISTOGRAM,
};

struct metric_family {
    const char *name;
    enum family_type type;
    const char *help;
    const char *labels[LABEL_LIMIT]; /* In the order in which they are rendered. */
    const double *bounds;            /* A histogram's, rising, without +Inf. */
    size_t bound_count;
};

/* A queue has no namespace. Zeroed, it is the process itself. */
struct owner {
    const char *namespace;
    const char *name;
};

/* Texts are borrowed for the call. */
struct series_key {
    const struct metric_family *family;
    const char *labels[LABEL_LIMIT];
    struct owner owner;
};

struct registry;

struct registry *registry_create(void);
void registry_destroy(struct registry *registry);

/* A rendering sees all of the changes between these two calls, or none. */
void registry_begin(struct registry *registry);
void registry_end(struct registry *registry);

void registry_set(struct registry *registry, struct series_key key, double value);
void registry_add(struct registry *registry, struct series_key key, double amount);
/* For a histogram. */
void registry_observe(struct registry *registry, struct series_key key, double value);
/* Sets every series that the owner has in this family to 0. Of those that have not been set since
 * the last call, a few stay. */
void registry_zero(struct registry *registry, const struct metric_family *family,
                   struct owner owner);
void registry_forget(struct registry *registry, struct owner owner);

/* By name, then by labels. */
void registry_render(struct registry *registry, struct buffer *out);

#endif
