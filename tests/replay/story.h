/* story.h - a real journal, written record by record beside a real core.
 *
 * It begins at midnight with a start, the built-in conf, the lead, the queues "a" and "b", and
 * synced lists. Objects are in the namespace "ml", and their UID is their name. As in a
 * simulation, its clock is its own. */
#ifndef TEPHRA_TESTS_REPLAY_STORY_H
#define TEPHRA_TESTS_REPLAY_STORY_H

#include "core/base/timestamp.h"
#include "replay/history/history.h"
#include "tests/support/suite.h"
#include "tools/scheduler/recorder.h"

#define MIDNIGHT_MS INT64_C(1767225600000) /* 2026-01-01 */

struct story {
    const char *directory;
    struct journal_writer *writer;
    struct journal_reader *reader;
    struct history *history;
    struct recorder recorder;
    struct core *core;
    struct arena arena;
    int64_t now_ms;
    uint64_t sequence; /* Of the last record. */
};

struct story *story_create(int64_t rules_revision);
/* Another replica's, which has neither the lead nor synced lists yet. */
struct story *story_create_replica(const char *identity, int64_t now_ms);
/* A new process starts, and takes the lead. Its lists are not synced yet. */
void story_restart(struct story *story);
void story_destroy(struct story *story);

/* Journals it at the present time, and applies it. */
void story_record(struct story *story, struct record record);
/* Adds or changes an object. The format gives YAML for what is beside its metadata's names. */
void story_put(struct story *story, enum kind kind, const char *name, const char *format, ...)
    PRINTF_LIKE(4);
void story_delete(struct story *story, enum kind kind, const char *name);
void story_node(struct story *story, const char *name, int cores);
void story_group(struct story *story, const char *name, const char *queue);
/* `node` may be empty. It also asks for 1Gi a core, and one GPU. */
void story_pod(struct story *story, const char *name, const char *group, int cores,
               const char *node, const char *phase);

/* What the core would decide now. Nothing is recorded. */
struct verdict story_decide(struct story *story);
void story_cycle(struct story *story, struct verdict verdict);
/* Records a cycle with one decision about a pod, whatever the core would say. */
struct decision_id story_order(struct story *story, enum decision_type type, const char *pod,
                               const char *group, const char *node);
void story_close(struct story *story, struct decision_id id, enum outcome outcome);

void story_checkpoint(struct story *story);
/* Removes all before the last checkpoint. */
void story_prune(struct story *story);
void story_commit(struct story *story);
/* Commits, and returns the story's own reader, refreshed. */
struct journal_reader *story_read(struct story *story);
/* Likewise as a history, which lasts until the next call. */
struct history *story_history(struct story *story);

/* Runs a command line such as "replay --all" on the journal, and returns its exit status. */
int story_command(struct story *story, const char *line, const char **output);

#endif
