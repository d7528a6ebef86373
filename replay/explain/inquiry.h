/* inquiry.h - one question being answered, and what every subject uses to word its finding. */
#ifndef TEPHRA_REPLAY_EXPLAIN_INQUIRY_H
#define TEPHRA_REPLAY_EXPLAIN_INQUIRY_H

#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "replay/explain/explain.h"

/* The most records that are read one after another for a detail. */
#define SCAN_LIMIT_RECORDS 100000
/* The length of a list of the largest, the nearest or the best. */
#define SHORTLIST 5

struct inquiry {
    struct history *history;
    const struct question *question;
    struct arena *arena; /* The finding's. */
    uint64_t end;        /* The first record that is too late to count. */
    int64_t time_ms;     /* The moment asked about. */
    uint64_t cycle;      /* The position of the last one by then; 0 if none remains. */
    int64_t since_ms;    /* The time that the finding is about, for its gaps... */
    int64_t until_ms;    /* ...and its end, if that is before the moment. */
    struct doc finding;
    struct doc notes;
};

/* Each adds to the finding. */
typedef bool inquirer(struct inquiry *inquiry, struct error *error);
inquirer explain_pod, explain_group, explain_queue, explain_node, explain_cycle;

/* Says what the finding lacks, and why. The same note is kept once. */
void inquiry_note(struct inquiry *inquiry, const char *sentence);
/* Sets ERROR_NOT_FOUND about the subject, and returns false. */
bool inquiry_not_found(const struct inquiry *inquiry, struct error *error);

/* Each sets a field. Texts are copied, and left out if NULL or empty, as empty lists are. */
void put_text(struct arena *arena, struct doc *map, const char *key, const char *text);
void put_integer(struct arena *arena, struct doc *map, const char *key, int64_t integer);
void put_time(struct arena *arena, struct doc *map, const char *key, int64_t time_ms);
void put_list(struct arena *arena, struct doc *map, const char *key, struct doc list);
/* Sets `reason` and `message`. */
void put_reason(struct arena *arena, struct doc *map, const struct reason *reason);
/* Adds to the integer in a field, which starts at 0. */
void put_more(struct arena *arena, struct doc *map, const char *key, int64_t more);
/* The row of a list whose `key` is that text, which is appended if there is none. */
struct doc *row_for(struct arena *arena, struct doc *list, const char *key, const char *text);
/* Highest first by a numeric field, keeping the order of equals and at most `limit` rows. */
void rows_rank(struct doc *list, const char *key, uint32_t limit);

/* "1 pod", "2 pods" */
const char *counted(struct arena *arena, int64_t count, const char *noun);
/* In whole seconds, unless it is less than one. */
struct time_text duration_rounded(int64_t duration_ms);

#endif
