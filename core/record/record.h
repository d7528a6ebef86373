/* record.h - the records of a journal, and their encoding.
 *
 * A record is the msgpack list [type, time, fields]. Absent fields are zero and unknown ones are
 * skipped, so the format can grow. After decoding, no text is NULL. */
#ifndef TEPHRA_CORE_RECORD_RECORD_H
#define TEPHRA_CORE_RECORD_RECORD_H

#include "core/record/decision.h"
#include "core/record/kind.h"
#include "core/record/settings.h"

/* These numbers are on disk. */
enum record_type {
    RECORD_UNKNOWN, /* From a later release; skipped. */
    RECORD_START,
    RECORD_CONFIG,
    RECORD_OBJECT,
    RECORD_SYNCED,
    RECORD_LEADER,
    RECORD_CYCLE,
    RECORD_OUTCOME,
    RECORD_CHECKPOINT,
    RECORD_GAP,
    RECORD_TYPE_COUNT,
};

extern const char *const RECORD_TYPE_NAMES[RECORD_TYPE_COUNT];

/* A process began. It is neither leader nor synced until records say so. */
struct start_record {
    const char *version;
    const char *identity; /* The replica, as in the Lease. */
    const char *cluster;  /* The UID of the namespace kube-system. */
    int64_t rules_revision;
    struct settings settings;
};

struct conf_file {
    const char *name; /* The policy; empty for the global conf. */
    const char *text; /* Without passwords, like the document. */
    struct doc document;
};

struct conf_file_list ARRAY_OF(struct conf_file);

/* A conf and its policies came into force, or were rejected and changed nothing. */
struct config_record {
    struct conf_file_list files; /* The global conf, then the policies by name. */
    const char *rejection;       /* With file and line; empty if they were accepted. */
};

enum object_change {
    OBJECT_TOUCHED, /* No kept field changed: only kind, uid and version are given. */
    OBJECT_ADDED,
    OBJECT_MODIFIED,
    OBJECT_DELETED, /* Has no kept form. */
};

struct object_record {
    enum object_change change;
    enum kind kind;
    const char *namespace; /* Only on a deletion: otherwise these three are in the kept form. */
    const char *name;
    const char *uid;
    const char *version; /* resourceVersion */
    struct bytes kept;   /* From kept_pack(). */
    struct bytes full;   /* The whole object as msgpack, with --journal-objects=full. */
    const struct doc
        *decoded; /* Optional, and not on disk: `kept`, so that readers share the work. */
};

/* Winning begins a term, whose lists must be synced again before any cycle. */
struct leader_record {
    bool leading;
    const char *holder;
    bool elected;            /* It has won a Lease, which now names `holder`. */
    const char *predecessor; /* Then: who else last held the Lease; empty if unknown. */
};

struct cycle_record {
    struct bytes verdict; /* From verdict_pack(). The record's time is the cycle's. */
    int64_t duration_us;
    const struct verdict *decoded; /* Optional, and not on disk, as for an object. */
};

enum outcome {
    OUTCOME_PENDING,
    OUTCOME_APPLIED,
    OUTCOME_FAILED,
    OUTCOME_ABANDONED,
    OUTCOME_DRY_RUN,
    OUTCOME_COUNT,
};

extern const char *const OUTCOME_NAMES[OUTCOME_COUNT];

/* Closes `count` neighbouring decisions of one cycle. */
struct closure {
    struct decision_id first;
    int64_t count;
    enum outcome outcome;
    const char *message;
};

struct closure_list ARRAY_OF(struct closure);

/* Every intent is closed by exactly one of these, so a reader needs no model to know its fate. */
struct outcome_record {
    struct closure_list closures;
};

/* One part of the whole state. A checkpoint's parts are neighbours, and share a commit. */
struct checkpoint_record {
    int64_t part; /* From 0. */
    bool last;
    struct doc records; /* A list of ordinary records, as bytes. */
    struct doc state;   /* In the last part: open intents, plugin memory and the term. */
};

/* History is missing before this point. */
struct gap_record {
    const char *reason;
};

struct record {
    enum record_type type;
    int64_t time_ms;
    union {
        struct start_record start;
        struct config_record config;
        struct object_record object;
        struct leader_record leader;
        struct cycle_record cycle;
        struct outcome_record outcome;
        struct checkpoint_record checkpoint;
        struct gap_record gap;
    };
};

void record_pack(struct buffer *out, const struct record *record);
/* The record lives in the arena, and its `struct bytes` members borrow from `bytes`. */
MUST_CHECK bool record_unpack(struct arena *arena, struct bytes bytes, struct record *record,
                              struct error *error);
/* What the record has decoded, or else its bytes decoded in the arena; NULL if they are garbled. */
const struct doc *object_record_doc(struct arena *arena, const struct object_record *object,
                                    struct error *error);
const struct verdict *cycle_record_verdict(struct arena *arena, const struct cycle_record *cycle,
                                           struct error *error);
/* A copy that lives wholly in the arena. */
struct record record_copy(struct arena *arena, const struct record *record);
/* The type alone, at no cost. */
enum record_type record_peek(struct bytes bytes);

#endif
