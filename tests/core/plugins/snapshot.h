/* snapshot.h - one state of a cluster, and what the real core would decide about it.
 *
 * Deciding changes nothing, so a test can ask again after adding an object, or at a later time.
 * Fragments are YAML in flow style, without their outer braces. Everything is created at second 0,
 * so jobs and queues that tie go by name. The tests of the queue plugins share this. */
#ifndef TEPHRA_TESTS_CORE_PLUGINS_SNAPSHOT_H
#define TEPHRA_TESTS_CORE_PLUGINS_SNAPSHOT_H

#include "core/core.h"
#include "core/record/decision.h"
#include "tests/support/suite.h"

struct snapshot;

struct snapshot_setup {
    const char *actions;
    const char *plugins; /* The entries of the first tier. */
    const char *later;   /* Those of a second. */
    const char *node;    /* The allocatable of the one node, which also has 100 pods. */
    bool admission_gates;
    bool no_budgets;
    bool first_of_term;
};

struct snapshot_job {
    const char *name;
    const char *queue; /* `default`, which exists, if NULL. */
    const char *each;  /* A pod's requests; one cpu if NULL. */
    int running;       /* Pods are NAME-0 and so on, the running ones first. */
    int pending;
    int min_member;    /* 1 if 0. */
    const char *needs; /* minResources. */
    const char *phase; /* If NULL, Running with running pods and else Inqueue. */
    const char *stamp; /* The reason of an Inqueued condition from second 0. */
    const char *annotations;
    const char *pod_metadata; /* Besides the name and annotations. */
    const char *pod_annotations;
    const char *pod_spec;
    bool urgent; /* Of a higher priority. */
};

struct snapshot *snapshot_create(struct snapshot_setup setup);
void snapshot_destroy(struct snapshot *snapshot);
#define SNAPSHOT(...) snapshot_create((struct snapshot_setup){__VA_ARGS__})

/* Each adds an object, or replaces the one of that name. */
void snapshot_put(struct snapshot *snapshot, enum kind kind, const char *name, const char *metadata,
                  const char *rest);
void snapshot_queue(struct snapshot *snapshot, const char *name, const char *spec);
void snapshot_job(struct snapshot *snapshot, struct snapshot_job job);
#define SNAPSHOT_JOB(snapshot, ...) snapshot_job(snapshot, (struct snapshot_job){__VA_ARGS__})

/* Decides, and checks that the plain evaluation gives the same bytes. */
void snapshot_decide(struct snapshot *snapshot, int64_t offset_ms);
/* Makes the last verdict part of the state. */
void snapshot_advance(struct snapshot *snapshot);

/* These are about the last verdict. Names are in the order decided, with spaces between. */
const char *snapshot_names(struct snapshot *snapshot, enum decision_type type);
int snapshot_count(const struct snapshot *snapshot, enum decision_type type, const char *job);
/* "code: sentence" of the job's dequeue, or else of why it waits; "" if there is neither. */
const char *snapshot_reason(struct snapshot *snapshot, const char *job);
double snapshot_gauge(const struct snapshot *snapshot, const char *name, const char *queue);
/* From second 0; 0 if there is none. */
int64_t snapshot_deadline_ms(const struct snapshot *snapshot);

/* The first thing that checking a conf with these plugins says: "error: …", "ignored: …" or "". */
const char *snapshot_finding(struct snapshot *snapshot, const char *plugins);

#define CHECK_NAMES(snapshot, type, names) \
    ck_assert_str_eq(snapshot_names(snapshot, DECISION_##type), names)
#define CHECK_COUNT(snapshot, type, job, count) \
    ck_assert_int_eq(snapshot_count(snapshot, DECISION_##type, job), count)
#define CHECK_REASON(snapshot, job, text) ck_assert_str_eq(snapshot_reason(snapshot, job), text)

#endif
