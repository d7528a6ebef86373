/* store.h - hashed blobs in one LMDB file.
 *
 * A blob is stored with the SHA-256 of its name and bytes, in pieces of at most a page. So no page
 * is left half empty, and any free page can be reused, however scattered the free ones are.
 *
 * LMDB's locks are not used, because a reader that holds one makes the file grow for as long as it
 * is stopped. The folder's lock admits one writer. A reader copies a few pieces out, and keeps them
 * only if the writer cannot yet have reused their pages: those that commit N+1 frees are first
 * written by commit N+3. */
#ifndef TEPHRA_JOURNAL_STORE_H
#define TEPHRA_JOURNAL_STORE_H

#include <sys/stat.h>

#include "journal/journal.h"

struct journal_source; /* source.h */
struct journal_store;

/* These are on disk. Frames sort last, so that appending fills their pages. */
enum store_table {
    STORE_STATE = 'A',
    STORE_SUMMARY = 'B',
    STORE_FRAMES = 'F',
};

struct blob_name {
    enum store_table table;
    uint64_t number;
    uint8_t part;
};

enum store_access {
    STORE_READ,
    STORE_WRITE,
    STORE_WRITE_UNSYNCED,
};

/* `directory` must outlast the store. */
MUST_CHECK bool store_open(const char *directory, const char *name, enum store_access access,
                           struct journal_store **store, struct error *error);
/* For store_get() alone. NULL unless a source of that name is mounted. */
struct journal_store *store_open_mounted(const char *name);
bool store_is_mounted(const struct journal_store *store);
/* Takes NULL. */
void store_close(struct journal_store *store);
int store_descriptor(const struct journal_store *store);
/* Whether that is the file that it has open. */
bool store_is_file(const struct journal_store *store, const struct stat *file);

/* Replaces `out` with the first blob of name->table at or after `name`, and updates name->number.
 * False if there is none or it is damaged, or if a writer replaced it meanwhile. */
MUST_CHECK bool store_get(struct journal_store *store, struct blob_name *name, struct buffer *out);
/* The commit that the last store_get() saw, or that the running edit will become. */
uint64_t store_transaction(const struct journal_store *store);

/* Calls store_put() and store_delete(). It may be run more than once. */
typedef void store_edit(struct journal_store *store, void *context);

/* For when another handle has committed, and the file may have outgrown this one's map. */
void store_map_afresh(struct journal_store *store);
/* Unmaps the pages that it has touched, which count as its memory until then. */
void store_drop_pages(struct journal_store *store);
/* One atomic commit that adds about `size` bytes. */
MUST_CHECK bool store_commit(struct journal_store *store, store_edit *edit, void *context,
                             size_t size, struct error *error);
/* A failure is kept for store_commit() to report. A frame must sort after all others. */
void store_put(struct journal_store *store, struct blob_name name, struct bytes blob);
/* Deletes blobs numbered `first` to `last`, but at most `limit` pieces. True if none is left. */
bool store_delete(struct journal_store *store, enum store_table table, uint64_t first,
                  uint64_t last, size_t limit);

/* About what a blob of that size takes in the file. */
uint64_t store_cost_bytes(size_t size);

/* In source.c: what a mounted store is made of. */
struct source_link {
    const struct journal_source *source;
    struct buffer reply;
    struct buffer headers; /* The last reply with frames' headers. */
    struct bytes unread_headers;
    uint64_t last_header;
    unsigned batch;
};

const struct journal_source *source_named(const char *name);
bool source_has_writer(const struct journal_source *source);
MUST_CHECK bool source_get(struct source_link *link, struct blob_name *name, struct buffer *out,
                           uint64_t *transaction);

#endif
