/* run.h - one run of the fault simulator, as its parts share it.
 *
 * A simulated process is the product from loop.h down to api.h. What lies below that (http.h,
 * timers, clocks, threads and chance) is replaced at link time: CMakeLists.txt has the list. All of
 * it runs on one thread. Timers and the network go by the millisecond; the embedded controllers and
 * each process's loop get a turn every STEP_MS. */
#ifndef TEPHRA_TESTS_FAULTS_RUN_H
#define TEPHRA_TESTS_FAULTS_RUN_H

#include <sys/queue.h>

#include "core/base/timestamp.h"
#include "tests/faults/faults.h"
#include "tools/scheduler/loop/loop.h"
#include "watchers/kube/kube.h"
#include "watchers/sim/server.h"
#include "watchers/sim/sim.h"

#define STEP_MS INT64_C(250)
#define ARRIVALS_END_MS (35 * SECOND_MS)
#define FAULTS_END_MS (50 * SECOND_MS)
#define RUN_LIMIT_MS (5 * MINUTE_MS)
#define OUTAGE_LIMIT_MS (8 * SECOND_MS)
/* Shorter than the defaults, so that a run holds several terms. */
#define LEASE_DURATION_MS (7 * SECOND_MS)
#define RENEW_DEADLINE_MS (4 * SECOND_MS)
#define LATE_WRITE_MS (LEASE_DURATION_MS - RENEW_DEADLINE_MS)
#define REPLY_DELAY_LIMIT_MS INT64_C(1500)
#define NODE_CPUS 8

/* Declares what the linker puts in a function's place, with that function's type. */
#define STAND_IN(function) __typeof__(function) __wrap_##function

struct virtual_timer {
    TAILQ_ENTRY(virtual_timer) link;
    struct simulated_replica *owner; /* Whose code it runs; NULL for the server's. */
    void (*ring)(void *context);
    void *context;
    int64_t due_ms;
    bool set;
};

/* A decision that the loop has handed over to be sent, and what the server made of it. */
struct sent {
    struct decision_id id;
    enum write_type type;
    const char *uid;
    const char *node;
    const char *phase;
    int64_t term;
    bool took_effect;
};

/* A journal, which may outlast many processes. */
struct disk {
    const char *directory;
    struct ARRAY_OF(struct sent *) sent;
    uint64_t committed; /* The last record that a commit reported as durable. */
    int64_t full_until_ms;
};

/* What ends with a process. */
struct process {
    int64_t number; /* From 1, over the run. */
    uv_loop_t events;
    struct kube *kube; /* NULL while the process is down. */
    struct loop *loop; /* NULL before the journal is open, and once the loop has finished. */
    struct ARRAY_OF(struct network_client *) clients;
    struct journal_writer *deferred_commit;
    bool crashed; /* Nothing that it does from then on has any effect. */
    bool woken;   /* One of its threads has signalled the other. */
    bool finishing;
    bool finished;
    int64_t paused_until_ms;
    int64_t turned_ms;
    bool leading; /* These three are as its loop has been told. */
    int64_t term;
    int64_t term_began_ms;     /* No later than it really did. */
    int64_t record_skew_ms;    /* How far ahead its records are dated. */
    uint32_t seen[KIND_COUNT]; /* How much of the server's log has reached it. */
};

/* A machine, on which one process after another runs. */
struct simulated_replica {
    struct cluster cluster; /* First, so that each is found from the other. */
    struct run *run;
    const char *name;
    struct disk *disk;
    int64_t restart_ms;
    int64_t wall_skew_ms;
    int64_t first_jump_ms;
    int64_t skew_until_ms;
    struct process process;
};

/* A request, as the server gets it. */
struct api_exchange {
    const char *method;
    enum kind kind; /* KIND_UNKNOWN for Leases, Events and /version. */
    const char *plural;
    const char *namespace;
    const char *name;
    const char *subresource;
    bool watch;
    int64_t from_version; /* Of a watch. */
    int64_t timeout_ms;   /* The server's; 0 if none was asked for. */
    struct doc body;
    struct simulated_replica *replica;
    int64_t process;
    struct sent *sent; /* The decision that it carries out, if any. */
};

struct logged_change {
    int64_t version;
    int64_t time_ms;
    struct bytes line; /* As a watch sends it. */
};

struct change_log ARRAY_OF(struct logged_change);

struct api_server {
    int64_t version;
    struct change_log logs[KIND_COUNT];
    struct table objects; /* See api_server.c. */
    struct doc lease;
    int64_t lease_version;
    int64_t lease_holder; /* The process that wrote it last; 0 if it released it. */
    struct buffer text;
};

struct run {
    const struct fault_plan *plan;
    struct result result;
    struct arena arena; /* Lasts for the run. */
    struct arena scratch;
    uint64_t random;
    struct settings settings;
    struct kubeconfig connection;
    struct sim *sim;
    struct world *world;
    struct api_server server;
    int64_t start_ms;
    TAILQ_HEAD(, virtual_timer) timers; /* The soonest first. */
    struct simulated_replica *running;  /* Whose code is; else NULL. */

    /* This seed's faults. Rates are in chances per thousand. */
    unsigned crash_rate;
    unsigned network_rate;
    unsigned upset_rate;
    bool elect;
    bool http2;
    int64_t webhook_delay_ms; /* What a webhook adds to each write to a pod... */
    int64_t webhook_until_ms; /* ...until then. */
    int64_t throttled_until_ms;
    int64_t uniform_cpus; /* Of every pod; 0 if they differ. */
    bool has_devices;     /* Only where they differ. */
    bool has_claims;      /* Only without those. */
    int gangs;

    struct simulated_replica replicas[2];
    int replica_count;
    struct ARRAY_OF(struct disk *) disks;
    struct disk *last_leading_disk;
    int64_t processes;
    int64_t terms;
    struct table facts;            /* See promises.c. */
    struct audit_reading *reading; /* See audit.c. It is in the scratch arena. */
};

/* The stand-ins have no other way to find it. */
extern struct run *current_run;

/* run.c */

uint64_t run_below(struct run *run, uint64_t limit);
/* Always false once the faults have ceased. */
bool run_chance(struct run *run, unsigned per_thousand);
/* Up to `limit_ms`, and mostly a millisecond. */
int64_t run_delay_ms(struct run *run, int64_t limit_ms);
int64_t run_elapsed_ms(const struct run *run);
void run_trace(struct run *run, const char *format, ...) PRINTF_LIKE(2);
void run_break(struct run *run, enum checked_promise promise, const char *format, ...)
    PRINTF_LIKE(3);

/* timers.c */

/* A timer must stay in place while it is set. */
void virtual_timer_set(struct virtual_timer *timer, int64_t delay_ms);
void virtual_timer_cancel(struct virtual_timer *timer);
/* Moves the clock on, and rings the timers on the way. */
void virtual_timers_ring(struct run *run, int64_t until_ms);

/* processes.c */

void replica_give_empty_disk(struct simulated_replica *replica);
/* Starts the replica's process if that is due, or gives its loop a turn. */
void process_step(struct simulated_replica *replica);
/* After any of its code has run: passes on what its threads say to each other, or ends it. */
void process_settle(struct simulated_replica *replica);
/* A moment at which it may crash. Yields whether it is still alive. */
bool process_point(struct simulated_replica *replica);
void process_close(struct simulated_replica *replica);

/* network.c */

enum connection_fault {
    CONNECTION_BREAKS,
    CONNECTION_FREEZES,   /* For good: nothing passes, and neither end is told. */
    CONNECTION_GOES_AWAY, /* It takes no new request, and those under way go on. */
    CONNECTION_GOES_AWAY_AND_FREEZES,
    CONNECTION_FAULT_COUNT,
};

/* Strikes one of the replica's connections. */
void network_strike(struct simulated_replica *replica, enum connection_fault fault);
/* Sends the server's changes down every watch. */
void network_broadcast(struct run *run);

/* api_server.c */

/* Fills in what the method, URL and body say. Its texts go into the run's arena. */
void exchange_parse(struct run *run, const struct http_request *request,
                    struct api_exchange *exchange);
bool exchange_is_write(const struct api_exchange *exchange);
/* Takes in what has changed in the embedded cluster, and returns whether anything has. */
bool api_server_catch_up(struct run *run);
/* Carries out anything but a watch, and returns the status. The body is in the run's arena. */
int api_server_serve(struct run *run, const struct api_exchange *exchange, struct bytes *body);
void api_server_deinit(struct api_server *server);

/* scenario.c */

void fault_scenario_create(struct run *run);
/* An important gang that arrives just now. */
void scenario_add_rival(struct run *run);

/* devices.c. The first and third are parts of YAML flow collections, or "" without devices. */

const char *fault_device_plugins(struct run *run);
void fault_devices_write_node(struct buffer *out, int node);
const char *fault_device_limits(struct run *run, int64_t cpus);
/* How many more pods of that size the node's cards and NUMA nodes hold. */
int64_t fault_device_slots(struct run *run, const char *node, int64_t cpus);
void fault_devices_check_bind(struct run *run, const char *pod, const char *node);
void fault_devices_check_rest(struct run *run);

/* claims.c. All but the check of a node do nothing in a seed without claims. */

void fault_claims_write_cluster(const struct run *run, struct buffer *out);
void fault_claims_write_node(const struct run *run, struct buffer *out, int node);
/* A member of a pod's spec, with its comma. */
const char *fault_claims_of_pod(struct run *run, int64_t cpus);
void fault_claims_check_node(struct run *run, const char *node);
void fault_claims_check_rest(struct run *run);

/* promises.c: what is checked as it happens. */

/* The loop hands a write over. */
void promises_check_write(struct simulated_replica *replica, const struct write *write);
/* A write leaves for the server. Sets its `sent`. */
void promises_check_request(struct run *run, struct api_exchange *exchange);
/* It has changed its object. */
void promises_check_effect(struct run *run, const struct api_exchange *exchange);
void promises_check_readiness(struct simulated_replica *replica);
void promises_check_record_time(struct simulated_replica *replica, int64_t time_ms);
void promises_count_cut_gangs(struct run *run);
void promises_check_rest(struct run *run);
/* The node that the pod was ever bound to; "" if none. */
const char *promises_bound_node(struct run *run, const char *uid);

/* audit.c: what is checked by reading a journal. */

void audit_write(struct simulated_replica *replica, const struct write *write);
void audit_journal(struct run *run, const struct disk *disk);

#endif
