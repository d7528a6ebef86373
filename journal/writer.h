/* writer.h - appends to a journal. One thread owns a writer, and a folder has one writer.
 *
 *     sequence = journal_append(writer, bytes, &note);
 *     journal_add_tag(writer, tag);
 *     if (!journal_commit(writer, error))
 *         ...
 *
 * Act on a record only after journal_commit() has returned true. */
#ifndef TEPHRA_JOURNAL_WRITER_H
#define TEPHRA_JOURNAL_WRITER_H

#include "journal/journal.h"

struct journal_writer;

struct journal_options {
    const char *directory;   /* Made, with its parents, if it is missing. */
    const char *cluster;     /* NULL or empty: whichever the journal has. */
    enum journal_mode mode;  /* A journal without a cluster or mode takes the first one given. */
    bool must_be_new;        /* ERROR_REFUSED if the folder holds a journal. */
    bool must_exist;         /* ERROR_NOT_FOUND if it holds none. */
    bool unsynced;           /* Survives a killed process, but not a power cut. Has no ballast. */
    bool compresses_lightly; /* Quicker to write, and larger. */
};

/* ERROR_REFUSED: a second writer, a newer format, another cluster or mode. ERROR_CORRUPT: the
 * file is truncated or has lost its tail, or its newest records are damaged. Older records are
 * not read, so the cost does not grow with history. */
MUST_CHECK bool journal_writer_open(const struct journal_options *options,
                                    struct journal_writer **writer, struct error *error);
/* Drops what is not committed. Takes NULL. */
void journal_writer_close(struct journal_writer *writer);

/* Copies a record into the open batch, and returns its sequence number. The batch is compressed
 * as it grows. */
uint64_t journal_append(struct journal_writer *writer, struct bytes payload,
                        const struct journal_note *note);
/* Says that the record just appended is about a subject. Repeats cost nothing on disk. */
void journal_add_tag(struct journal_writer *writer, uint64_t tag);

/* Makes the batch durable, whole or not at all; an empty batch costs nothing. After a failure the
 * journal is as before and the batch is still open: commit again when there is room (ERROR_FULL),
 * or close the writer. */
MUST_CHECK bool journal_commit(struct journal_writer *writer, struct error *error);

/* ERROR_IO if the file has been deleted, moved or replaced: what went into it would be lost. Each
 * commit asks this too. */
MUST_CHECK bool journal_is_in_place(const struct journal_writer *writer, struct error *error);

/* Frees the memory that it, LMDB and zstd have kept for the next commit. */
void journal_writer_trim(struct journal_writer *writer);

/* Payload bytes appended since the last commit. */
size_t journal_batch_bytes(const struct journal_writer *writer);
/* As of the last commit. */
const struct journal_info *journal_writer_info(const struct journal_writer *writer);

/* Moves a damaged journal into a new subfolder, whose path is appended to `kept_in`, so that the
 * next writer starts afresh. Close the writer first. */
MUST_CHECK bool journal_set_aside(const char *directory, int64_t time_ms, struct buffer *kept_in,
                                  struct error *error);

#endif
