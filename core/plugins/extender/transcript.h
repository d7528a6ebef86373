/* transcript.h - one cycle's answers, as they are given and as they were recorded.
 *
 * Recorded, it is {"VERB URL SUBJECT": {NODE: [an answer for each occurrence]}}, in the order of
 * asking. No key depends on where the extender stands in the conf, so a what-if finds them too. */
#ifndef TEPHRA_CORE_PLUGINS_EXTENDER_TRANSCRIPT_H
#define TEPHRA_CORE_PLUGINS_EXTENDER_TRANSCRIPT_H

#include "core/base/array.h"
#include "core/base/doc.h"
#include "core/base/table.h"

/* A point in the cycle. A question that is repeated at the same one is not sent again. */
struct moment_asked {
    uint64_t serial;
    uint64_t depth;
};

/* The occurrences of one question. */
struct transcript_line {
    struct transcript_page *page;
    const char *node;
    struct ARRAY_OF(struct doc) answers;
    const struct doc *recorded;
    struct moment_asked moment; /* Of the last answer. */
};

struct transcript {
    struct arena *arena;
    struct table pages;
    struct table lines;
    struct ARRAY_OF(struct transcript_page *) written;
};

/* Borrows `recorded`, which may be NULL. */
void transcript_init(struct transcript *transcript, struct arena *arena,
                     const struct doc *recorded);
void transcript_deinit(struct transcript *transcript);

/* NULL if there is none. */
struct transcript_line *transcript_find(const struct transcript *transcript, const char *heading,
                                        const char *node);
/* Makes the line if need be. `heading` is copied, and `node` must last. */
struct transcript_line *transcript_line(struct transcript *transcript, const char *heading,
                                        const char *node);
/* What was recorded for the line's next occurrence, or NULL. */
const struct doc *transcript_next_recorded(const struct transcript_line *line);
void transcript_add(struct transcript *transcript, struct transcript_line *line, struct doc answer,
                    struct moment_asked moment);
/* Null if nothing was asked. */
struct doc transcript_doc(const struct transcript *transcript);

#endif
