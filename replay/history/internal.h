/* internal.h - the parts of a history, for the files that build and read it. */
#ifndef TEPHRA_REPLAY_HISTORY_INTERNAL_H
#define TEPHRA_REPLAY_HISTORY_INTERNAL_H

#include "replay/history/history.h"

/* How the reason of a gap record about the clock begins, and what it says if the records' own time
 * jumps too. Otherwise they keep their time, and nothing is missing. */
#define CLOCK_JUMP "the wall clock jumped"
#define CLOCK_FOLLOWED "records follow it"

/* A time in which one replica had whole lists, and either led or did not. */
struct term {
    struct chain *chain;
    bool leading;
    int64_t begin_ms;
    int64_t end_ms; /* Inclusive. */
    uint64_t first; /* Its records, by sequence. */
    uint64_t last;
    const char *identity;
    const char *predecessor; /* Who held the Lease before; "" if unknown. */
    const char *loss;        /* What a gap record just before it says; NULL if there is none. */
    uint64_t listed_from;    /* Where the lists that it began with start; 0 if it needed none. */
    bool cut_off;            /* It ended without a word, as in a crash. */
};

/* One replica's records: a journal, and the archives and backups that share its hash chain. */
struct chain {
    struct journal_part *oldest;
    struct journal_part *newest;
    bool live;
    struct ARRAY_OF(struct term) terms; /* In order. */
    const char *loss;                   /* Why history is missing before its first record. */
};

/* Neighbouring records of one part. */
struct history_stretch {
    const struct journal_part *part;
    uint64_t first; /* By sequence. */
    uint64_t last;
    uint64_t position; /* Of `first`. A seam has the position before it. */
    bool after_seam;
    int64_t seam_ms;
    bool seam_is_known;
    struct ARRAY_OF(struct bytes) seam; /* The derived records, packed. */
};

struct history {
    struct history_info info;
    struct arena arena;
    struct ARRAY_OF(struct journal_reader *) owned;
    struct ARRAY_OF(struct chain *) chains;
    struct ARRAY_OF(struct history_stretch) stretches; /* There is always one. */
    struct gap_list gaps;                              /* Between the beginning and the end. */
    const char *loss;                                  /* Of the chain that it begins with. */
};

static inline uint64_t part_last(const struct journal_part *part)
{
    return journal_reader_info(part->reader)->last.sequence;
}

/* terms.c */
MUST_CHECK bool chain_read_terms(struct history *history, struct chain *chain, int64_t now_ms,
                                 struct error *error);
/* records_each() and records_find_time() over all parts. */
MUST_CHECK bool chain_each(const struct chain *chain, const struct journal_range *range,
                           history_visit *visit, void *context, struct error *error);
MUST_CHECK bool chain_find_time(const struct chain *chain, int64_t time_ms, uint64_t *sequence,
                                struct error *error);

/* Which term a time is taken from; `term` is NULL where there is none. */
struct coverage {
    const struct term *term;
    int64_t begin_ms;
    int64_t end_ms; /* Exclusive. */
};

struct coverage_list ARRAY_OF(struct coverage);

/* stretches.c: fills in the stretches and the gaps, from the chains' terms. */
MUST_CHECK bool history_arrange(struct history *history, struct error *error);
/* gaps.c */
MUST_CHECK bool history_find_gaps(struct history *history, const struct coverage_list *coverages,
                                  struct error *error);
/* seam.c: fills in `seam` for a stretch that follows one. */
MUST_CHECK bool seam_derive(struct history *history, struct history_stretch *stretch,
                            struct error *error);
/* Packs a derived cycle record. */
struct bytes seam_pack_reasons(struct arena *arena, const struct decision_list *reasons);

#endif
