/* history.h - several journals and their archives, read as one.
 *
 * Each replica keeps a journal, and only the leader's has the decisions. A history takes each
 * stretch of time from the journal that led then, or else from one that watched. The place where it
 * changes journals is a *seam*. Time that no leader's journal covers is a *gap*, and every answer
 * lists the gaps that touch it.
 *
 * Invariants:
 *   1. Positions order the records of all journals. With one journal, with or without its archives,
 *      they are its sequence numbers. In a `struct journal_range`, `first` and `last` are
 * positions.
 *   2. No record comes twice, whatever copies are given, and their order makes no difference.
 *   3. Cycle numbers are each journal's own, so only a position names a cycle for certain.
 *
 * Opening reads the header of every frame once. One thread owns a history. */
#ifndef TEPHRA_REPLAY_HISTORY_HISTORY_H
#define TEPHRA_REPLAY_HISTORY_HISTORY_H

#include "replay/history/rebuild.h"

struct history;

/* Replaces each folder that holds no journal itself, such as an archive, by the journals in it. */
struct text_list history_directories(struct arena *arena, const struct text_list *given);

/* A journal whose scheduler is running is up to date, however long it has had nothing to record, so
 * the history then reaches to `now_ms`. ERROR_INPUT for journals of different clusters. */
MUST_CHECK bool history_open(const struct text_list *directories, int64_t now_ms,
                             struct history **history, struct error *error);
/* Of one journal as the reader sees it now. The reader is borrowed. */
MUST_CHECK bool history_open_reader(struct journal_reader *reader, struct history **history,
                                    struct error *error);
/* Takes NULL. */
void history_close(struct history *history);

typedef bool history_work(struct history *history, void *context, struct error *error);

/* Opens, works and closes. It starts afresh if a scheduler prunes what is being read. */
MUST_CHECK bool history_run(const struct text_list *directories, int64_t now_ms, history_work *work,
                            void *context, struct error *error);

/* What it covers. */

struct history_info {
    const char *name; /* The folders, for messages. */
    uint64_t first;   /* Positions. If there is no record, `last` is `first` - 1. */
    uint64_t last;
    int64_t begin_ms;  /* From when on the records tell the whole state; 0 if there is none. */
    int64_t end_ms;    /* As of when an answer about the present holds. */
    int64_t pruned_ms; /* Of the last record that was pruned before `first`; 0 if none was. */
    bool live;         /* A scheduler is still writing the last journal. */
    bool shadow;       /* All journals are those of dry runs. */
    bool several;      /* There is a seam. */
};

const struct history_info *history_info(const struct history *history);
const struct journal_info *history_newest_journal(const struct history *history);

enum gap_cause {
    GAP_BEFORE,      /* The oldest journal had not begun. */
    GAP_PRUNED,      /* Retention has removed the records. */
    GAP_UNRECORDED,  /* No scheduler that has a journal here was running, or able to write. */
    GAP_NOT_LEADING, /* A standby saw the objects, but the decisions are not on record. */
    GAP_CLOCK,       /* The clock skipped this time, which so never passed. */
    GAP_AFTER,       /* The newest journal has ended. */
    GAP_CAUSE_COUNT,
};

extern const char *const GAP_CAUSE_NAMES[GAP_CAUSE_COUNT];

struct gap {
    enum gap_cause cause;
    int64_t since_ms; /* 0: from an unknown time. */
    int64_t until_ms;
    const char *detail; /* What the journal says about it, or "". */
};

struct gap_list ARRAY_OF(struct gap);

/* The gaps within a range, cut to it, in order. An end that is 0 means that of the history, and
 * then what has been pruned or lost before it counts too. A restart or a failover is no gap if it
 * took under a minute and no pod was bound, evicted or ended unseen. */
struct gap_list history_gaps(const struct history *history, int64_t since_ms, int64_t until_ms,
                             struct arena *arena);
/* Appends a gap, or lengthens the last one if it has the same cause and reaches that far. */
void gaps_append(struct arena *arena, struct gap_list *gaps, struct gap gap);
/* The gap that the time lies in or ends; NULL if a leader's journal covers it. */
const struct gap *history_gap_at(const struct history *history, int64_t time_ms);
/* Rows of `cause`, `since`, `until` and `message`, which name no job. */
struct doc gaps_describe(struct arena *arena, const struct gap_list *gaps);
/* Sets what every answer about a range has: `as_of`, and `gaps` if there are any. */
void history_describe(const struct history *history, int64_t since_ms, int64_t until_ms,
                      struct arena *arena, struct doc *answer);

/* Reading. */

/* The records as they are in the journals. */
MUST_CHECK bool history_each(struct history *history, const struct journal_range *range,
                             history_visit *visit, void *context, struct error *error);
/* The same for one who follows objects: at each seam come derived records, of the start and conf of
 * the next journal and of the objects and wait reasons that differ there. A seam costs two rebuilds
 * the first time. Around it, an object may be added although it is known, or deleted twice. */
MUST_CHECK bool history_follow(struct history *history, const struct journal_range *range,
                               history_visit *visit, void *context, struct error *error);
/* history_follow() with the whole state first. It starts at the last checkpoint at or before
 * `first`, and hands over the records inside that one, with its time; then all records up to `last`
 * (0: the end). Later checkpoints are handed over as they are, for their time alone. */
MUST_CHECK bool history_unfold(struct history *history, uint64_t first, uint64_t last,
                               history_visit *visit, void *context, struct error *error);
/* Only the records inside the checkpoint with which a pruned history begins. */
MUST_CHECK bool history_each_inherited(struct history *history, history_visit *visit, void *context,
                                       struct error *error);
/* Reads one record into a cursor, which the caller closes. ERROR_NOT_FOUND if there is none. */
MUST_CHECK bool history_read(struct history *history, uint64_t position,
                             struct record_cursor *cursor, const struct history_entry **entry,
                             struct error *error);

/* The first record at or after a time; one past the last if there is none. */
MUST_CHECK bool history_find_time(struct history *history, int64_t time_ms, uint64_t *position,
                                  struct error *error);
/* The last cycle before a position, or the first at or after it; 0 if none remains. */
MUST_CHECK bool history_cycle_before(struct history *history, uint64_t position, uint64_t *cycle,
                                     struct error *error);
MUST_CHECK bool history_cycle_from(struct history *history, uint64_t position, uint64_t *cycle,
                                   struct error *error);
/* The first record after the moment. ERROR_NOT_FOUND for a cycle that has not happened or a time
 * before the history, ERROR_PRUNED for what has gone, and ERROR_USAGE for a cycle number that
 * several journals have. */
MUST_CHECK bool history_locate(struct history *history, struct moment moment, uint64_t *position,
                               struct error *error);
/* The state before a position. `next` is a position too. */
MUST_CHECK bool history_rebuild(struct history *history, uint64_t position, struct rebuilt *rebuilt,
                                struct error *error);

/* For one who folds records into a core: replaces it by the next journal's, before `entry`. */
MUST_CHECK bool rebuild_after_seam(struct history *history, const struct history_entry *entry,
                                   struct core **core, struct error *error);

/* Appends the totals that pruning has stored (journal/upkeep.h), if a journal has those of
 * everything before *position, and else nothing. */
MUST_CHECK bool history_read_summary(struct history *history, struct buffer *summary,
                                     uint64_t *position, struct error *error);

/* Optional in what takes one: told how many of the records to read have been read. */
struct history_progress {
    void (*update)(void *context, int64_t done, int64_t total);
    void *context;
};

void history_progress_report(const struct history_progress *progress, const struct history *history,
                             uint64_t position);

#endif
