/* promises.c - judges each request and its effect by the server's objects, never by the core's. */
#include <inttypes.h>

#include "core/base/text.h"
#include "tests/faults/run.h"
#include "tools/scheduler/loop/record_clock.h"
#include "watchers/sim/amounts.h"
#include "watchers/sim/fields.h"

/* When a write changed a pod, and which term had sent it. */
struct write_effect {
    int64_t time_ms;
    int64_t term; /* 0 if there was none. */
};

/* About a pod, by its UID, or about a PodGroup, by its name. */
struct fact {
    const char *key;
    const char *node;
    struct write_effect bound;
    struct write_effect evicted; /* For a group: any of its pods. */
    bool counted_as_cut;
};

struct audited_pod {
    const struct sim_object *object;
    const char *group;
    const char *node;
    int64_t cpus;
};

struct pod_list ARRAY_OF(struct audited_pod);

/* A gang with some of its minimum bound. */
struct cut {
    const char *name;
    int64_t missing;
    int64_t cpus; /* Of each pod. */
};

struct cut_list ARRAY_OF(struct cut);

static struct fact *fact_about(struct run *run, const char *key)
{
    struct fact *fact = table_find_named(&run->facts, key);

    if (!fact) {
        fact = ARENA_NEW(&run->arena, struct fact);
        *fact = (struct fact){arena_copy_text(&run->arena, key), .node = ""};
        table_insert_named(&run->facts, fact);
    }
    return fact;
}

const char *promises_bound_node(struct run *run, const char *uid)
{
    return fact_about(run, uid)->node;
}

/* A term cannot know of another's write that commits after its own lists were made. */
static bool is_known(const struct process *process, struct write_effect effect)
{
    return effect.term && (effect.term == process->term || effect.time_ms < process->term_began_ms);
}

void promises_check_write(struct simulated_replica *replica, const struct write *write)
{
    struct run *run = replica->run;
    const struct fact *fact = fact_about(run, write->uid);
    enum checked_promise once =
        write->type == WRITE_EVICT ? PROMISE_EVICTED_ONCE : PROMISE_BOUND_ONCE;

    if (!write->intent.cycle) {
        if (write->type == WRITE_BIND || write->type == WRITE_EVICT)
            run_break(run, PROMISE_WRITE_AHEAD, "a request for %s names no decision", write->name);
        return;
    }
    audit_write(replica, write);
    ARRAY_EACH (entry, &replica->disk->sent)
        if ((*entry)->id.cycle == write->intent.cycle && (*entry)->id.index == write->intent.index)
            run_break(run, once, "the decision about %s is sent a second time", write->name);
    if (write->type == WRITE_BIND && is_known(&replica->process, fact->bound))
        run_break(run, once, "%s is bound again, though it is on %s", write->name, fact->node);
    if (write->type == WRITE_EVICT && is_known(&replica->process, fact->evicted))
        run_break(run, once, "%s is evicted again", write->name);

    struct sent *sent = ARENA_NEW(&run->arena, struct sent);
    *sent = (struct sent){
        write->intent,
        write->type,
        fact->key,
        .node = arena_copy_text(&run->arena, field_text(&write->changes, "spec.nodeName")),
        .phase = arena_copy_text(&run->arena, field_text(&write->changes, "status.phase")),
        .term = replica->process.term};
    ARENA_PUSH(&run->arena, &replica->disk->sent, sent);
}

static bool carries_out(const struct api_exchange *exchange, const struct sent *sent)
{
    const struct doc *body = &exchange->body;

    if (text_equal(exchange->method, "DELETE"))
        return sent->type == WRITE_EVICT &&
               text_equal(sent->uid, field_text(body, "preconditions.uid"));
    if (!text_equal(sent->uid, field_text(body, "metadata.uid")))
        return false;
    if (text_equal(exchange->subresource, "binding"))
        return sent->type == WRITE_BIND && text_equal(sent->node, field_text(body, "target.name"));
    return *sent->phase && text_equal(sent->phase, field_text(body, "status.phase"));
}

void promises_check_request(struct run *run, struct api_exchange *exchange)
{
    const struct simulated_replica *replica = exchange->replica;

    ARRAY_EACH (entry, &replica->disk->sent)
        if ((*entry)->term == replica->process.term && carries_out(exchange, *entry))
            exchange->sent = *entry;
    if (!exchange->sent &&
        (text_equal(exchange->method, "DELETE") || text_equal(exchange->subresource, "binding")))
        run_break(run, PROMISE_WRITE_AHEAD, "no decision of this term orders the %s of %s",
                  exchange->method, exchange->name);
    if (run->elect && run->server.lease_holder != exchange->process)
        run_break(run, PROMISE_ONE_WRITER, "%s writes to %s without the Lease", replica->name,
                  exchange->name);
}

/* The limit is that of feed.h, and the longest that a reply takes both ways. What a paused
 * process reads on waking looks new to it. */
void promises_check_readiness(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    int64_t limit_ms = RENEW_DEADLINE_MS * 7 / 2 + 2 * REPLY_DELAY_LIMIT_MS;
    struct buffer reason = {0};

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct change_log *log = &run->server.logs[kind];
        uint32_t seen = replica->process.seen[kind];

        if (kind_info(kind)->required && seen < log->count &&
            run->world->now_ms -
                    MAXIMUM(log->items[seen].time_ms, replica->process.paused_until_ms) >
                limit_ms &&
            kube_is_ready(replica->process.kube, &reason))
            run_break(run, PROMISE_TRUE_READINESS,
                      "%s is ready, and has long missed a change to %s", replica->name,
                      kind_info(kind)->plural);
    }
    buffer_deinit(&reason);
}

void promises_check_record_time(struct simulated_replica *replica, int64_t time_ms)
{
    struct run *run = replica->run;
    int64_t skew_ms = time_ms - run->world->now_ms;

    if (skew_ms == replica->process.record_skew_ms)
        return;
    if (skew_ms != replica->wall_skew_ms ||
        run->world->now_ms - replica->first_jump_ms < CLOCK_PROBATION_MS)
        run_break(run, PROMISE_EVEN_TIME, "%s dates a record %s ahead", replica->name,
                  duration_format(skew_ms).text);
    run->result.counters.clock_steps++;
    replica->process.record_skew_ms = skew_ms;
}

static struct pod_list read_pods(struct run *run)
{
    struct sim_object_list objects = world_list(run->world, KIND_POD, &run->scratch);
    struct pod_list pods = {0};

    ARRAY_EACH (entry, &objects) {
        struct doc document = stored_read(*entry, &run->scratch);
        const struct doc *container = doc_find(doc_path(&document, "spec.containers"), "name", "c");
        struct audited_pod pod = {
            *entry,
            annotation_get(&document, GROUP_NAME_ANNOTATION),
            field_text(&document, "spec.nodeName"),
            (int64_t)(amount_milli(doc_path(container, "resources.requests.cpu")) / 1000),
        };

        ARENA_PUSH(&run->scratch, &pods, pod);
    }
    return pods;
}

static int64_t free_cpus(const struct pod_list *pods, const char *node)
{
    int64_t cpus = NODE_CPUS;

    ARRAY_EACH (pod, pods)
        if (text_equal(pod->node, node) && !stored_finished(pod->object))
            cpus -= pod->cpus;
    return cpus;
}

/* How many more pods of that size the cluster holds. */
static int64_t free_slots(struct run *run, const struct pod_list *pods, int64_t cpus)
{
    int64_t slots = 0;

    TABLE_EACH (struct sim_object, node, &run->world->objects[KIND_NODE])
        slots += run->has_devices ? fault_device_slots(run, node->name, cpus)
                                  : free_cpus(pods, node->name) / cpus;
    return slots;
}

/* A gang that an eviction has touched was not cut by a crash. */
static struct cut_list find_cut_gangs(struct run *run, const struct pod_list *pods)
{
    struct sim_object_list groups = world_list(run->world, KIND_POD_GROUP, &run->scratch);
    struct cut_list cuts = {0};

    ARRAY_EACH (entry, &groups) {
        struct doc group = stored_read(*entry, &run->scratch);
        struct cut cut = {(*entry)->name, .missing = field_integer(&group, "spec.minMember", 0)};

        ARRAY_EACH (pod, pods)
            if (*pod->node && text_equal(pod->group, cut.name)) {
                cut.missing--;
                cut.cpus = pod->cpus;
            }
        if (cut.cpus && cut.missing > 0 && !fact_about(run, cut.name)->evicted.term)
            ARENA_PUSH(&run->scratch, &cuts, cut);
    }
    return cuts;
}

/* With pods of one size, room is a number: no bind may take what a cut gang is owed. */
static void check_room_is_kept(struct run *run, const struct pod_list *pods, const char *taker)
{
    struct cut_list cuts = find_cut_gangs(run, pods);
    int64_t slots = free_slots(run, pods, run->uniform_cpus);

    ARRAY_EACH (cut, &cuts) {
        slots -= cut->missing;
        if (slots < 0)
            run_break(run, PROMISE_WHOLE_GANGS, "once %s is bound, the rest of %s has no room",
                      taker, cut->name);
    }
}

void promises_check_effect(struct run *run, const struct api_exchange *exchange)
{
    struct sent *sent = exchange->sent;
    const struct process *sender = &exchange->replica->process;

    if (!sent)
        return;

    struct write_effect effect = {run->world->now_ms, sent->term};
    struct fact *fact = fact_about(run, sent->uid);

    sent->took_effect = true;
    run->result.counters.late_writes += sender->term != sent->term || !sender->leading;
    if (sent->type != WRITE_BIND && sent->type != WRITE_EVICT)
        return;

    struct pod_list pods = read_pods(run);
    if (sent->type == WRITE_EVICT) {
        run->result.counters.evictions++;
        fact->evicted = effect;
        ARRAY_EACH (pod, &pods)
            if (text_equal(pod->object->uid, sent->uid))
                fact_about(run, pod->group)->evicted = effect;
        return;
    }
    run->result.counters.binds++;
    fact->bound = effect;
    fact->node = sent->node;
    if (free_cpus(&pods, fact->node) < 0)
        run_break(run, PROMISE_NO_OVERBOOKING, "%s overbooks %s", exchange->name, fact->node);
    if (run->has_devices)
        fault_devices_check_bind(run, exchange->name, fact->node);
    run->result.counters.claim_binds += run->has_claims;
    if (run->has_claims)
        fault_claims_check_node(run, fact->node);
    if (run->uniform_cpus)
        check_room_is_kept(run, &pods, exchange->name);
}

void promises_count_cut_gangs(struct run *run)
{
    struct pod_list pods = read_pods(run);
    struct cut_list cuts = find_cut_gangs(run, &pods);

    ARRAY_EACH (cut, &cuts) {
        run->result.counters.cut_gangs += !fact_about(run, cut->name)->counted_as_cut;
        fact_about(run, cut->name)->counted_as_cut = true;
    }
}

struct state_comparison {
    struct run *run;
    const struct core *core;
    size_t objects;
};

static void compare_object(void *context, const struct cluster_event *event)
{
    struct state_comparison *comparison = context;
    const struct object_record *real = &event->object;

    if (event->type != CLUSTER_OBJECT)
        return;

    const struct object *held =
        core_find(comparison->core, real->kind, real->namespace, real->name);
    comparison->objects++;
    if (!held || !bytes_equal(held->kept, real->kept))
        run_break(comparison->run, PROMISE_COMES_TO_REST, "the scheduler is wrong about %s %s",
                  kind_info(real->kind)->name, real->name);
}

static void check_replica_at_rest(struct run *run, const struct simulated_replica *replica)
{
    struct state_comparison comparison = {run, .core = loop_core(replica->process.loop)};
    struct core_status status = core_status(comparison.core);

    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++)
        server_list(run->world, kind, compare_object, &comparison);
    if (status.objects != comparison.objects || status.open_intents)
        run_break(run, PROMISE_COMES_TO_REST, "%s has %zu objects of %zu, and %zu open intents",
                  replica->name, status.objects, comparison.objects, status.open_intents);
}

void promises_check_rest(struct run *run)
{
    struct pod_list pods = read_pods(run);
    struct cut_list cuts = find_cut_gangs(run, &pods);

    ARRAY_EACH (cut, &cuts)
        if (free_slots(run, &pods, cut->cpus) >= cut->missing)
            run_break(run, PROMISE_WHOLE_GANGS, "%s stays %" PRId64 " short, with room for them",
                      cut->name, cut->missing);
    fault_devices_check_rest(run);
    fault_claims_check_rest(run);
    for (int i = 0; i < run->replica_count; i++)
        check_replica_at_rest(run, &run->replicas[i]);
}
