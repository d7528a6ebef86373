/* metrics_source.h - the conf's `metrics`: where the load of nodes comes from, and how often. */
#ifndef TEPHRA_CORE_METRICS_SOURCE_H
#define TEPHRA_CORE_METRICS_SOURCE_H

#include "core/base/doc.h"

struct checker;

enum metrics_type {
    METRICS_NONE,
    METRICS_PROMETHEUS,
    METRICS_ADAPTOR, /* The cluster's custom metrics API. */
    METRICS_ELASTICSEARCH,
};

/* Texts are borrowed from the conf, and never NULL. */
struct metrics_source {
    enum metrics_type type;
    const char *address;
    int64_t interval_ms;
    bool insecure;
    const char *index; /* These are Elasticsearch's. */
    const char *host_field;
    const char *username;
    const char *password;
};

/* Both take a whole conf. */
struct metrics_source metrics_source_read(const struct doc *conf);
void metrics_source_check(struct checker *checker, const struct doc *conf);

#endif
