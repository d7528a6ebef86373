/* upkeep.h - pruning, copying and verifying a journal. */
#ifndef TEPHRA_JOURNAL_UPKEEP_H
#define TEPHRA_JOURNAL_UPKEEP_H

#include "journal/reader.h"
#include "journal/writer.h"

/* Called before the records `first` to `last` are pruned. `first` is record 1 or a checkpoint, and
 * a checkpoint starts right after `last`. `summary` holds what the previous call left, and what
 * this call leaves in it is stored in the commit that prunes. Failing stops the pruning. */
typedef bool journal_summarize(void *context, struct journal_reader *reader, uint64_t first,
                               uint64_t last, struct buffer *summary, struct error *error);

struct journal_retention {
    int64_t before_ms; /* Records older than this may go. 0: no limit by age. */
    /* Optional: the clock's time, from which before_ms was worked out. A clock may be wrong, so a
     * stretch without any record then adds only a day or two to the age of what came before it. */
    int64_t now_ms;
    uint64_t max_bytes;  /* Of info.used_bytes. 0: no limit by size. */
    const char *archive; /* Optional: what goes is first copied to ARCHIVE/FIRST-LAST-HEAD. */
    journal_summarize *summarize; /* Optional. */
    void *context;
    bool dry_run; /* Only say what would go. */
};

struct journal_pruned {
    uint64_t first;
    uint64_t records; /* 0 if nothing was due. */
    uint64_t bytes;
};

/* Removes the oldest records, up to a checkpoint. The last checkpoint and what follows it always
 * stay, so the limits hold only as closely as checkpoints are spaced. It is cheap when nothing is
 * due, works on a full disk, and leaves an open batch open. */
MUST_CHECK bool journal_prune(struct journal_writer *writer,
                              const struct journal_retention *retention,
                              struct journal_pruned *pruned, struct error *error);

/* Writes records up to `last` (0: all) as a new journal with the same numbers and chain. It begins
 * at journal_find_checkpoint() of `first`, so that it replays by itself. With `first` 0 it is a
 * backup: it begins at the oldest record and has the summary too. The copy appears whole or not at
 * all, and never replaces a journal (ERROR_REFUSED). */
MUST_CHECK bool journal_copy(struct journal_reader *reader, uint64_t first, uint64_t last,
                             const char *directory, struct journal_info *copy, struct error *error);

struct journal_verified {
    uint64_t records;
    uint64_t frames;
    uint64_t checkpoints;
    uint64_t payload_bytes;
    uint64_t head_sequence; /* The record after which the chain had the head asked for. */
};

/* Reads everything and recomputes the chain. `head` is optional, and may be any earlier head:
 * ERROR_CORRUPT if the chain that remains never had it. */
MUST_CHECK bool journal_verify(struct journal_reader *reader, const struct journal_hash *head,
                               struct journal_verified *verified, struct error *error);

/* Whether `path` is, or links to, one of the files that make up a journal. */
bool journal_owns_file(const char *path);

#endif
