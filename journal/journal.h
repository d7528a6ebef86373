/* journal.h - the durable, ordered record of events and decisions: what its users share.
 *
 * Invariants:
 *   1. Sequence numbers start at 1 and have no gaps. Pruning removes only a beginning, and what
 *      remains starts at a checkpoint.
 *   2. After a crash, a commit is either whole or absent.
 *   3. Each record extends a SHA-256 chain, whose head depends on nothing but the records.
 *   4. Damage gives ERROR_CORRUPT, never a signal or a wrong answer.
 *
 * Payloads are opaque bytes here. See writer.h, reader.h and upkeep.h. Messages name the folder. */
#ifndef TEPHRA_JOURNAL_JOURNAL_H
#define TEPHRA_JOURNAL_JOURNAL_H

#include <stdint.h>

#include "core/base/buffer.h"
#include "core/base/error.h"

#define JOURNAL_FORMAT 1
#define JOURNAL_RECORD_LIMIT_BYTES ((size_t)1 << 30)
#define JOURNAL_CLASS_COUNT 32
/* A class as a member of a mask. */
#define JOURNAL_CLASS(number) (UINT32_C(1) << (number))

/* What the journal knows of a record. */
struct journal_note {
    int64_t time_ms;
    int64_t cycle;        /* The cycle's number on a cycle record; else 0. */
    uint8_t record_class; /* Below JOURNAL_CLASS_COUNT: the record's type. */
    bool checkpoint;      /* A checkpoint starts here: set on its first part only. */
};

/* These numbers are on disk. */
enum journal_mode {
    JOURNAL_MODE_ANY, /* To a writer: whichever the journal has. */
    JOURNAL_MODE_REAL,
    JOURNAL_MODE_SHADOW,
};

struct journal_hash {
    unsigned char bytes[32];
};

struct journal_hash_text {
    char text[65];
};

/* Where history stands after some record. Zeroed, it is the place before record 1. */
struct journal_mark {
    uint64_t sequence;
    int64_t time_ms; /* The latest so far, since clocks can step back. */
    int64_t cycle;   /* The highest so far. */
    struct journal_hash head;
};

/* The journal holds the records after `base` up to `last`: none, if their sequences are equal. */
struct journal_info {
    uint32_t format;
    enum journal_mode mode;
    char cluster[128];
    struct journal_mark base; /* The last record pruned. */
    struct journal_mark last;
    uint64_t checkpoint; /* Where the last checkpoint starts; 0 if there is none. */
    uint64_t used_bytes; /* By the records on disk. This is what pruning by size bounds. */
    uint64_t file_bytes; /* With free pages, which are reused but never given back. */
};

/* Names a subject, such as a pod, for the index. The values are on disk, and never change. Join
 * parts through `seed`: journal_tag(name, journal_tag(namespace, kind)). */
uint64_t journal_tag(const char *text, uint64_t seed);

struct journal_hash_text journal_hash_format(const struct journal_hash *hash);
/* Exactly 64 hexadecimal digits. */
MUST_CHECK bool journal_hash_parse(const char *text, struct journal_hash *hash);
bool journal_hash_equal(const struct journal_hash *left, const struct journal_hash *right);

/* Whether the folder holds a journal, sound or not. */
bool journal_exists(const char *directory);
/* Whether some process has it open for writing. Asking disturbs no writer. */
bool journal_has_writer(const char *directory);

#endif
