/* inquiry.h - one question being answered, and what every subject uses to word its finding. */
#ifndef TEPHRA_REPLAY_EXPLAIN_INQUIRY_H
#define TEPHRA_REPLAY_EXPLAIN_INQUIRY_H

#include <inttypes.h>

#include "core/base/rows.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "replay/explain/explain.h"

/* The most records that are read one after another for a detail. */
#define SCAN_LIMIT_RECORDS 100000

struct inquiry {
    struct history *history;
    const struct question *question;
    struct arena *arena; /* The finding's. */
    uint64_t end;        /* The first record that is too late to count. */
    int64_t time_ms;     /* The moment asked about. */
    uint64_t cycle;      /* The position of the last one by then; 0 if none remains. */
    int64_t since_ms;    /* The time that the finding is about, for its gaps... */
    int64_t until_ms;    /* ...and its end, if that is before the moment. */
    struct core *spent;  /* The last one rebuilt, once it is done with: see explain(). */
    struct doc finding;
    struct doc notes;
};

/* Each adds to the finding. */
typedef bool inquirer(struct inquiry *inquiry, struct error *error);
inquirer explain_pod, explain_group, explain_queue, explain_node, explain_cycle;

/* Destroys the spent core, if there is one, and makes `core` that. */
void inquiry_spend(struct inquiry *inquiry, struct core *core);
/* Says which time the subject has lived, so that the gaps in it are listed. 0: it still does. */
void inquiry_span(struct inquiry *inquiry, int64_t since_ms, int64_t until_ms);
/* Says what the finding lacks, and why. The same note is kept once. */
void inquiry_note(struct inquiry *inquiry, const char *sentence);
/* Sets ERROR_NOT_FOUND about the subject, and returns false. */
bool inquiry_not_found(const struct inquiry *inquiry, struct error *error);

#endif
