/* folder.h - the files of a journal's folder, other than what is inside the LMDB file. */
#ifndef TEPHRA_JOURNAL_FOLDER_H
#define TEPHRA_JOURNAL_FOLDER_H

#include <limits.h>

#include "journal/journal.h"

#define FOLDER_DATA "data.mdb"
#define FOLDER_UNPUBLISHED "data.new" /* Renamed once whole, so an empty data.mdb is damage. */
#define FOLDER_WITNESS "witness"
#define FOLDER_BALLAST "ballast"
#define FOLDER_MARKER "damaged" /* Left by a writer that met a damaged page. */

struct path {
    char text[PATH_MAX + 32]; /* A path that was cut short is still too long to open. */
};

struct path folder_path(const char *directory, const char *name);
bool folder_has(const char *directory, const char *name);

/* Sets "cannot VERB: ..." from an errno, as ERROR_FULL if lack of room can be the cause. */
void folder_error(struct error *error, int number, const char *verb);
#define folder_fail(...) (folder_error(__VA_ARGS__), false)

/* With its parents, durably. */
MUST_CHECK bool folder_make(const char *directory, struct error *error);
/* Takes the writer's lock, which lasts until *descriptor is closed. */
MUST_CHECK bool folder_lock(const char *directory, int *descriptor, struct error *error);

/* The ballast is room kept back, so that pruning can commit on a full disk. */
bool folder_take_ballast(const char *directory);
/* Takes back as much as pruning has left, before records can grow into it. */
void folder_salvage_ballast(const char *directory);
void folder_drop_ballast(const char *directory);

/* What the writer saw after its latest commit. A chain cannot show that its own end is missing;
 * this can. It is written after the commit is synced, so it may lag but is never ahead. */
struct witness {
    uint64_t transaction;
    uint64_t sequence;
    uint64_t file_bytes;
    struct journal_hash root; /* Of LMDB's meta page. */
};

/* False if it is missing or unreadable, which loses a check but no record. */
bool witness_read(const char *directory, struct witness *witness);
bool witness_write(int descriptor, const struct witness *witness);

#endif
