/* script.h - a real loop, core and journal behind a cluster whose every event the test dictates. */
#ifndef TEPHRA_TESTS_TOOLS_LOOP_SCRIPT_H
#define TEPHRA_TESTS_TOOLS_LOOP_SCRIPT_H

#include "conf/scheduler_conf.h"
#include "core/base/timestamp.h"
#include "journal/reader.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tools/scheduler/loop/loop.h"

#define SCRIPT_START_MS INT64_C(1767225600000)

struct script {
    struct cluster cluster; /* First, so that each is found from the other. */
    struct loop_options options;
    struct loop *loop;
    struct scheduler_conf conf;
    struct path journal;
    struct arena arena;
    int64_t now_ms;
    int64_t wall_skew_ms; /* How far the wall clock is ahead of that. */
    int64_t server_ms;    /* The API server's clock, which stands still; 0: unknown. */
    struct ARRAY_OF(struct cluster_event) events; /* For the next poll. */

    int64_t wake_ms;       /* What the last poll was to wait for. */
    struct buffer sent;    /* "bind NAME" for each bind, on a line. */
    struct buffer phases;  /* "NAME PHASE" for each decided phase, likewise. */
    struct buffer reports; /* "event MESSAGE" or "condition MESSAGE" for those on a PodGroup. */
    struct decision_id last_bind;
    const char *trouble;
    int resyncs;
    uint64_t read; /* Records that new_records() has shown. */
};

/* With the built-in conf. Change the options before when_started(). */
struct script *script_create(void);
void script_destroy(struct script *script);

/* These queue events. Objects are in JSON with ' for ". */
void given_event(struct script *script, struct cluster_event event);
void given_object(struct script *script, enum kind kind, enum object_change change,
                  const char *json);
void script_node(struct script *script, const char *name, const char *uid, int cpus);
void given_list_begins(struct script *script, enum kind kind);
void given_list_ends(struct script *script, enum kind kind);
/* Empty lists of every kind but one, which may be KIND_UNKNOWN, and then CLUSTER_SYNCED. */
void given_other_lists(struct script *script, enum kind except);
/* A queue, an admitted group, and its pod of one CPU, on `node` unless that is empty. */
void given_job(struct script *script, const char *name, const char *node);

/* Ends any loop as a crash would, opens another, and queues the greeting and the lead. */
bool try_start(struct script *script, const char *cluster, struct error *error);
void when_started(struct script *script);
/* Started, and synced with an empty cluster, whose records are then counted as read. */
void when_running(struct script *script);
/* The clock moves first. */
void when_turning(struct script *script, int64_t after_ms);

/* The committed records since the last call, without cycles: "start config +Node/added
 * *Node/modified -Node/deleted ~uid-of-a-stub". */
const char *new_records(struct script *script);
struct journal_info info_of(const char *directory);

#endif
