/* faults.h - the deterministic fault simulator.
 *
 * Real loops, cores, LMDB journals and API clients schedule the embedded cluster through a network
 * that loses, delays and freezes, while processes crash, disks fill and clocks jump. Every
 * choice follows from the plan's seed. Faults cease well before the end, by when the cluster must
 * have come to rest. */
#ifndef TEPHRA_TESTS_FAULTS_FAULTS_H
#define TEPHRA_TESTS_FAULTS_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

enum checked_promise {
    PROMISE_NONE,
    PROMISE_WRITE_AHEAD,  /* No request without a durable record that orders just that. */
    PROMISE_NOTHING_LOST, /* Each decision stays on record, and gets one truthful outcome. */
    PROMISE_BOUND_ONCE,
    PROMISE_NO_OVERBOOKING,
    PROMISE_WHOLE_GANGS,
    PROMISE_EVICTED_ONCE,   /* And never a namesake. */
    PROMISE_SOUND_JOURNAL,  /* It opens, verifies and replays. */
    PROMISE_COMES_TO_REST,  /* With no open intent, and the cluster's own objects. */
    PROMISE_ONE_WRITER,     /* No write leaves while the Lease is another's. */
    PROMISE_TRUE_READINESS, /* A replica that is far behind the server is not ready. */
    PROMISE_EVEN_TIME,      /* Records follow no wall clock that has not kept its setting. */
    PROMISE_COUNT,
};

extern const char *const PROMISE_NAMES[PROMISE_COUNT];

/* A rule that is taken away, to show that the checks can fail. */
enum sabotage {
    SABOTAGE_NONE,
    SABOTAGE_WRITE_AHEAD, /* A commit reports success at once, and is made after the turn. */
    SABOTAGE_HALF_GANG,   /* Binds lose the annotation that names their gang. */
    SABOTAGE_LATE_WRITES, /* Another journal takes over without waiting for late writes. */
    SABOTAGE_NO_RESET,    /* A connection that has frozen is never closed. */
};

enum recovery {
    RECOVERY_RANDOM,
    RECOVERY_OWN_JOURNAL,
    RECOVERY_EMPTY_JOURNAL,
    RECOVERY_STANDBY,
    RECOVERY_COUNT,
};

struct fault_plan {
    uint64_t seed;
    /* Points are the moments before and after each commit, and before each request, of a leader.
     * 0: crashes come at random. Else the only crash is at this point; negative: there is none. */
    int64_t crash_point;
    enum recovery recovery;
    enum sabotage sabotage;
    bool verbose; /* Print what happens. */
};

#define FAULT_COUNTERS(X) \
    X(points)             \
    X(crashes)            \
    X(stops)              \
    X(pauses)             \
    X(full_disks)         \
    X(clock_jumps)        \
    X(clock_steps)        \
    X(failovers)          \
    X(empty_journals)     \
    X(requests)           \
    X(lost_requests)      \
    X(lost_replies)       \
    X(throttled)          \
    X(refusals)           \
    X(slow_webhooks)      \
    X(timed_out_writes)   \
    X(late_writes)        \
    X(broken_connections) \
    X(goaways)            \
    X(freezes)            \
    X(expired_watches)    \
    X(binds)              \
    X(card_binds)         \
    X(claim_binds)        \
    X(evictions)          \
    X(cut_gangs)          \
    X(rivals)             \
    X(checkpoints)        \
    X(cycles)

struct counters {
#define DECLARE(name) int64_t name;
    FAULT_COUNTERS(DECLARE)
#undef DECLARE
};

struct result {
    enum checked_promise broken; /* The first. */
    char message[600];
    uint64_t trace; /* A hash of every request and commit, with their times. */
    struct counters counters;
};

struct result faults_run(const struct fault_plan *plan);

#endif
