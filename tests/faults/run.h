/* run.h - one run of the fault simulator, as its parts share it. */
#ifndef TEPHRA_TESTS_FAULTS_RUN_H
#define TEPHRA_TESTS_FAULTS_RUN_H

#include "core/base/timestamp.h"
#include "tests/faults/faults.h"
#include "tools/scheduler/loop/loop.h"
#include "watchers/sim/server.h"
#include "watchers/sim/sim.h"

#define STEP_MS INT64_C(250)
#define ARRIVALS_END_MS (25 * SECOND_MS)
#define FAULTS_END_MS (35 * SECOND_MS)
#define RUN_LIMIT_MS (5 * MINUTE_MS)
/* The promise assumes that a late write and its echo together take no longer than
 * settings.late_write_ms. */
#define WRITE_DELAY_LIMIT_MS (3 * SECOND_MS)
#define WATCH_DELAY_LIMIT_MS INT64_C(1500)
#define NODE_CPUS 8

/* A decision that was sent, and what the server made of it. */
struct sent {
    struct decision_id id;
    enum write_type type;
    const char *uid;
    const char *node;
    bool took_effect;
};

/* A journal, which may outlast many processes. */
struct disk {
    const char *directory;
    struct ARRAY_OF(struct sent *) sent;
    uint64_t committed; /* The last record that a commit reported as durable. */
    int64_t full_until_ms;
};

struct queued_event {
    int64_t due_ms;
    struct cluster_event event; /* What it points to is in the run's arena. */
};

struct event_queue {
    struct ARRAY_OF(struct queued_event) events;
    uint32_t delivered;
    bool listed;
};

struct simulated_replica {
    struct cluster cluster; /* First, so that each is found from the other. */
    struct run *run;
    const char *name;
    struct disk *disk;
    struct loop *loop; /* NULL while the process is down. */
    int64_t restart_ms;
    bool crashed; /* In this turn: nothing that it does afterwards has any effect. */
    bool stopping;
    bool troubled;
    bool synced_sent;
    struct journal_writer *deferred_commit;
    /* One for each kind's watch; that of KIND_UNKNOWN has the lead, replies and the like. */
    struct event_queue queues[KIND_COUNT];
};

struct request {
    struct write *write;
    struct sent *sent; /* NULL for a report. */
    struct simulated_replica *replica;
    int64_t term;
    int64_t due_ms;  /* Of the next attempt, or of the commit of the one in flight. */
    int64_t version; /* The object's, when the attempt left. */
    bool in_flight;
    bool unresolved; /* An earlier attempt may have committed. */
    bool done;
};

struct run {
    const struct fault_plan *plan;
    struct result result;
    struct arena arena; /* Lasts for the run. */
    struct arena scratch;
    uint64_t random;
    struct settings settings;
    struct sim *sim;
    struct world *world;
    int64_t start_ms;

    /* This seed's weather, in chances per thousand. */
    unsigned crash_rate;
    unsigned network_rate;
    unsigned upset_rate;
    int64_t uniform_cpus; /* Of every pod; 0 if they differ. */
    int gangs;

    struct simulated_replica replicas[2];
    int replica_count;
    struct ARRAY_OF(struct disk *) disks;
    struct simulated_replica *leader;
    struct simulated_replica *holder; /* Of the Lease, which names it until the next is elected. */
    struct disk *last_leading_disk;
    int64_t term;
    int64_t term_began_ms; /* Or ended, if there is no leader. */
    struct ARRAY_OF(struct request *) requests;
    struct table facts;            /* See promises.c. */
    struct audit_reading *reading; /* See audit.c. It is in the scratch arena. */
};

/* run.c */

uint64_t run_below(struct run *run, uint64_t limit);
/* Always false once the faults have ceased. */
bool run_chance(struct run *run, unsigned per_thousand);
/* Whole steps up to `limit_ms`, and mostly none. */
int64_t run_delay_ms(struct run *run, int64_t limit_ms);
/* A moment at which the replica may crash. Yields whether it is still alive. */
bool run_point(struct simulated_replica *replica);
void run_trace(struct run *run, const char *format, ...) PRINTF_LIKE(2);
void run_break(struct run *run, enum checked_promise promise, const char *format, ...)
    PRINTF_LIKE(3);
void run_depose(struct simulated_replica *replica);

/* scenario.c */

void fault_scenario_create(struct run *run);
/* An important gang that arrives just now. */
void scenario_add_rival(struct run *run);

/* watch.c */

extern const struct cluster_methods REPLICA_METHODS;

void watch_connect(struct simulated_replica *replica);
/* The event comes after all that is queued for the kind, or in no order for KIND_UNKNOWN. */
void watch_post(struct simulated_replica *replica, enum kind kind, int64_t delay_ms,
                const struct cluster_event *event);
void watch_relist(struct simulated_replica *replica, enum kind kind);
void watch_resync(struct simulated_replica *replica);
/* Queues the server's changes for every replica. */
void watch_broadcast(struct run *run);

/* requests.c */

void requests_add(struct simulated_replica *replica, struct write *write);
void requests_advance(struct run *run);
void requests_deinit(struct run *run);

/* promises.c: what is checked as it happens. */

struct sent *promises_check_request(struct simulated_replica *replica, const struct write *write);
void promises_check_effect(struct run *run, const struct request *request);
void promises_count_cut_gangs(struct run *run);
void promises_check_rest(struct run *run);
/* The node that the pod was ever bound to; "" if none. */
const char *promises_bound_node(struct run *run, const char *uid);

/* audit.c: what is checked by reading a journal. */

void audit_request(struct run *run, const struct write *write);
void audit_journal(struct run *run, const struct disk *disk);

#endif
