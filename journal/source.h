/* source.h - reads a journal whose folder is on another machine.
 *
 * A reader needs nothing but the blobs of store.h, one at a time. So one process answers with
 * journal_fetch(), another mounts a function that asks it, and every reader there works as it does
 * on a folder. How the bytes travel is the caller's business. */
#ifndef TEPHRA_JOURNAL_SOURCE_H
#define TEPHRA_JOURNAL_SOURCE_H

#include "journal/reader.h"

/* Replaces `reply` with what journal_fetch() gives for that request. False if it gave nothing or
 * could not be reached; to a reader, that is damage. */
typedef bool journal_fetcher(void *context, const char *request, struct buffer *reply);

struct journal_source {
    const char *name; /* What journal_reader_open() is given in place of a folder. */
    journal_fetcher *fetch;
    void *context;
    struct journal_source *next; /* For journal_mount(). */
};

/* Borrows the source until it is unmounted. Call both while no other thread opens a journal. */
void journal_mount(struct journal_source *source);
void journal_unmount(const struct journal_source *source);

/* Replaces `reply`. A request is short, and has only letters, digits and dashes. False if it is
 * malformed, or names no sound blob. */
MUST_CHECK bool journal_fetch(struct journal_reader *reader, const char *request,
                              struct buffer *reply);

#endif
