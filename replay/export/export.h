/* export.h - the history of one or more journals as rows, merged by time, in constant memory.
 *
 * Invariants:
 *   1. Each journal's rows come in its own order, and a record's rows come together.
 *   2. Missing history is a `gap` row, which no filter but the time range hides.
 *   3. A record that is in several journals, such as a journal and its backup, comes once. */
#ifndef TEPHRA_REPLAY_EXPORT_EXPORT_H
#define TEPHRA_REPLAY_EXPORT_EXPORT_H

#include "replay/export/row.h"

/* An empty list lets everything pass. */
struct export_filter {
    int64_t since_ms;
    int64_t until_ms; /* Exclusive. 0: no limit. */
    struct text_list types;
    struct text_list namespaces;
    struct text_list queues;
    bool events;       /* The other records too. */
    bool settled_only; /* Stop at a cycle whose rows still await an outcome. */
};

/* The last record of a journal that has been dealt with. Zeroed: none. */
struct export_position {
    uint64_t sequence;
    int64_t time_ms; /* That record's, which tells one journal from another. 0: not known. */
};

/* The row lasts until it returns. Returning false stops the export, with that error. */
typedef bool export_sink(void *context, const struct doc *row, struct error *error);

struct exporter;

/* What `types` may hold. */
struct text_list export_type_names(struct arena *arena, bool events);

/* Borrows the filter's lists. */
struct exporter *exporter_create(const struct export_filter *filter, export_sink *sink,
                                 void *context);
void exporter_destroy(struct exporter *exporter);
/* Opens a journal, to be read from after `after`. ERROR_INPUT if that is no place in it. */
MUST_CHECK bool exporter_add(struct exporter *exporter, const char *directory,
                             struct export_position after, struct error *error);

/* Hands over every row there is now. Call it again for what has been committed since. */
MUST_CHECK bool exporter_drain(struct exporter *exporter, struct error *error);
/* Whether every journal has gone past `until_ms`. */
bool exporter_finished(const struct exporter *exporter);
/* Of the journals in the order added. */
struct export_position exporter_position(const struct exporter *exporter, uint32_t journal);

#endif
