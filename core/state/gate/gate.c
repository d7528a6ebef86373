/* gate.c - the order of things between a bind's cycle and its request.
 *
 * A bind that some rule applies to starts a held group, which takes in every unsent bind of its
 * job. The rules review the group, and send their writes once. When no rule awaits anything, the
 * binds go back among the unsent intents; when one fails or a deadline passes, all are closed as
 * failed, and a sweep takes back what was written for them. A bind that needs its node's lock
 * then waits in a line for it (locks.c).
 *
 * A review costs a pass over the group's binds, and stands until a node, a bind of the group or an
 * object that a rule reads changes. Without any assignment the gate costs nothing. */
#include <stdio.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/state/gate/locks.h"

static const struct gate_rule *const RULES[] = {&volume_rule, &claim_rule};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator. */
#define EACH_RULE(rule) \
    for (const struct gate_rule *const *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++)
/* NOLINTEND(bugprone-macro-parentheses) */

enum {
    MESSAGE_BYTES = 768
};

struct gate_review {
    const struct gate_rule *rule; /* The one that is reviewing. */
    int64_t deadline_ms;          /* The first of what is awaited; TIME_NEVER if nothing is. */
    char lateness[MESSAGE_BYTES]; /* The failure at that deadline. */
    char failure[MESSAGE_BYTES];  /* Once set, it stays. */
};

struct held_group {
    char *job_id;
    const struct gate_rule *first_rule; /* Failures of the whole group are given in its name. */
    struct id_list binds;
    uint32_t prepared_count; /* How many of them have had their writes. */

    struct gate_review review;
    uint64_t revision; /* These two as of the review. */
    uint32_t open_count;
};

struct revocation {
    char *uid;
    struct doc changes;
    struct arena arena;
};

/* Reviewing. */

void gate_await(struct gate_review *review, int64_t deadline_ms, const char *kind, const char *name,
                const char *fault)
{
    deadline_ms = MINIMUM(deadline_ms, TIME_NEVER - 1);
    if (deadline_ms >= review->deadline_ms)
        return;
    review->deadline_ms = deadline_ms;
    (void)snprintf(review->lateness, MESSAGE_BYTES, "%s: %s %s %s", review->rule->name, kind, name,
                   fault);
}

void gate_fail(struct gate_review *review, const char *kind, const char *name, const char *fault)
{
    if (!*review->failure)
        (void)snprintf(review->failure, MESSAGE_BYTES, "%s: %s %s %s", review->rule->name, kind,
                       name, fault);
}

static void fail_group(struct held_group *group, const char *kind, const char *name,
                       const char *event)
{
    char fault[MESSAGE_BYTES / 4];

    (void)snprintf(fault, sizeof(fault), "%s waited for its %s", event, group->first_rule->awaited);
    group->review.rule = group->first_rule;
    gate_fail(&group->review, kind, name, fault);
}

static const struct intent *if_open(const struct gate *gate, struct decision_id id)
{
    const struct intent *intent = intents_find(gate->intents, id);

    return intent && intent->object ? intent : NULL;
}

static uint32_t count_open(const struct gate *gate, const struct held_group *group)
{
    uint32_t count = 0;

    ARRAY_EACH (id, &group->binds)
        count += if_open(gate, *id) != NULL;
    return count;
}

static bool applies(const struct gate_rule *rule, const struct intent *intent)
{
    return intent && intent->bind && rule->applies(&intent->bind->assignment);
}

static void review_bind(const struct gate *gate, struct held_group *group,
                        const struct intent *intent)
{
    const struct stored *node = store_find(&gate->model->store, KIND_NODE, "", intent->node);

    if (!node) {
        fail_group(group, "node", intent->node, "was deleted while the group");
        return;
    }
    EACH_RULE(rule)
    if (applies(*rule, intent)) {
        group->review.rule = *rule;
        (*rule)->review(&group->review, gate, intent->bind, node->node);
    }
}

/* It rises whenever an object of a kind that the rule reads changes. */
static uint64_t revision_for(const struct gate *gate, const struct gate_rule *rule)
{
    uint64_t revision = 0;

    for (size_t i = 0; i < COUNT_OF(rule->reads); i++)
        revision += gate->model->store.shelves[rule->reads[i]].revision;
    return revision;
}

static void review_group(const struct gate *gate, struct held_group *group)
{
    uint64_t revision = 1 + gate->model->store.shelves[KIND_NODE].revision;
    uint32_t open_count = count_open(gate, group);

    EACH_RULE(rule)
    revision += revision_for(gate, *rule);
    if (revision == group->revision && open_count == group->open_count)
        return;
    group->revision = revision;
    group->open_count = open_count;
    group->review.deadline_ms = TIME_NEVER;
    ARRAY_EACH (id, &group->binds)
        if (if_open(gate, *id))
            review_bind(gate, group, if_open(gate, *id));

    const struct job *job = table_find_named(&gate->model->jobs_by_id, group->job_id);
    if (open_count < group->binds.count && !(job && job_has_minimums(job, COUNTED_READY)))
        fail_group(group, "group", group->job_id, "lost a pod while it");
}

/* When the group fails: 0 if it has, TIME_NEVER if it waits for nothing. */
static int64_t due_ms(const struct gate *gate, struct held_group *group)
{
    review_group(gate, group);
    return *group->review.failure && group->open_count ? 0 : group->review.deadline_ms;
}

/* Holding and releasing. */

static void free_group(struct held_group *group)
{
    ARRAY_DEINIT(&group->binds);
    free(group->job_id);
    free(group);
}

/* The job of a bind that is still open; else NULL. */
static const struct job *binding_job(const struct intent *intent)
{
    bool is_bind = intent && intent->object && intent->type == DECISION_BIND;

    return is_bind ? intent->object->task->job : NULL;
}

static void release_groups(struct gate *gate)
{
    struct id_list *unsent = &gate->intents->unsent;
    struct ARRAY_OF(struct held_group *) done = {0};
    uint32_t unsent_count = unsent->count;

    TABLE_EACH (struct held_group, group, &gate->groups)
        if (due_ms(gate, group) == TIME_NEVER)
            ARRAY_PUSH(&done, group);
    ARRAY_EACH (group, &done) {
        ARRAY_EACH (id, &(*group)->binds)
            if (if_open(gate, *id))
                ARRAY_PUSH(unsent, *id);
        table_remove_named(&gate->groups, *group);
        free_group(*group);
    }
    ARRAY_DEINIT(&done);
    if (unsent->count > unsent_count)
        ARRAY_SORT(unsent, decision_id_order);
}

static const struct gate_rule *first_rule_for(const struct intent *intent)
{
    EACH_RULE(rule)
    if (applies(*rule, intent))
        return *rule;
    return NULL;
}

/* A group whose binds have all been closed starts afresh. */
static void start_groups(struct gate *gate)
{
    ARRAY_EACH (id, &gate->intents->unsent) {
        const struct intent *intent = intents_find(gate->intents, *id);
        const struct job *job = binding_job(intent);
        struct held_group *group = job ? table_find_named(&gate->groups, job->id) : NULL;

        if (group && group->binds.count && !count_open(gate, group)) {
            table_remove_named(&gate->groups, group);
            free_group(group);
            group = NULL;
        }
        if (group || !job || !first_rule_for(intent))
            continue;
        group = NEW(struct held_group);
        group->job_id = memory_copy_text(job->id);
        group->first_rule = first_rule_for(intent);
        table_insert_named(&gate->groups, group);
    }
}

/* Moves the binds that must wait from the unsent intents to their groups. */
static void gather(struct gate *gate)
{
    struct id_list *unsent = &gate->intents->unsent;
    uint32_t kept = 0;

    if (!gate->groups.count && !gate->model->open_binds.count)
        return;
    start_groups(gate);
    ARRAY_EACH (id, unsent) {
        const struct job *job = binding_job(intents_find(gate->intents, *id));
        struct held_group *group = job ? table_find_named(&gate->groups, job->id) : NULL;

        if (group) {
            ARRAY_PUSH(&group->binds, *id);
            group->revision = 0;
        } else {
            unsent->items[kept++] = *id;
        }
    }
    unsent->count = kept;
}

void gate_write(struct gate_writer *writer, const struct open_bind *bind, struct write *write)
{
    if (bind)
        write->prepares = bind->id;
    writer->sink(writer->context, write);
}

static void prepare_group(struct gate_writer *writer, struct held_group *group)
{
    while (!*group->review.failure && group->prepared_count < group->binds.count) {
        const struct intent *intent =
            if_open(writer->gate, group->binds.items[group->prepared_count++]);

        EACH_RULE(rule)
        if (applies(*rule, intent))
            (*rule)->prepare(writer, intent->bind);
    }
}

void gate_pass(struct gate *gate, write_sink *sink, void *context)
{
    struct gate_writer writer = {.gate = gate, .sink = sink, .context = context};

    gather(gate);
    release_groups(gate);
    TABLE_EACH (struct held_group, group, &gate->groups)
        prepare_group(&writer, group);
    lock_lines_pass(&writer);
    table_deinit(&writer.written);
}

/* Taking back. */

bool gate_is_revoking(const struct gate *gate, const struct stored *object)
{
    return table_find_named(&gate->revocations, object->object.uid);
}

void gate_revoke(struct gate_writer *writer, struct write *write)
{
    struct table *revocations = &writer->gate->revocations;
    struct revocation *revocation = table_find_named(revocations, write->uid);

    if (!revocation) {
        revocation = NEW(struct revocation);
        revocation->uid = arena_copy_text(&revocation->arena, write->uid);
        table_insert_named(revocations, revocation);
    }
    revocation->changes = doc_copy(&revocation->arena, &write->changes);
    gate_write(writer, NULL, write);
}

static void free_revocation(struct revocation *revocation)
{
    arena_deinit(&revocation->arena);
    free(revocation);
}

void gate_forget_revocations(struct gate *gate)
{
    gate->swept_revision = gate->swept_lock_revision = 0;
    TABLE_EACH (struct revocation, revocation, &gate->revocations)
        free_revocation(revocation);
    table_deinit(&gate->revocations);
}

void gate_sweep(struct gate *gate, write_sink *sink, void *context)
{
    struct gate_writer writer = {.gate = gate, .sink = sink, .context = context};
    uint64_t revision = 1 + gate->model->unapplied_binds;
    uint64_t lock_revision = revision + gate->model->store.shelves[KIND_NODE].revision;

    if (lock_revision != gate->swept_lock_revision)
        lock_lines_sweep(&writer);
    gate->swept_lock_revision = lock_revision;
    EACH_RULE(rule)
    revision += (*rule)->sweep ? revision_for(gate, *rule) : 0;
    if (revision == gate->swept_revision)
        return;
    gate->swept_revision = revision;
    EACH_RULE(rule)
    if ((*rule)->sweep)
        (*rule)->sweep(&writer);
    table_deinit(&writer.written);
}

/* Other writers change the object too, while the revocation is still on its way. */
static bool shows(const struct doc *doc, const struct revocation *revocation)
{
    struct arena arena = {0};
    struct doc copy = doc_copy(&arena, doc);
    bool pending = write_merge(&arena, &copy, &revocation->changes);

    arena_deinit(&arena);
    return !pending;
}

void gate_observe(struct gate *gate, const struct stored *object, const struct doc *doc)
{
    struct revocation *revocation =
        gate->revocations.count ? table_find_named(&gate->revocations, object->object.uid) : NULL;

    if (revocation && (!doc || shows(doc, revocation))) {
        table_remove_named(&gate->revocations, revocation);
        free_revocation(revocation);
    }
    EACH_RULE(rule)
    for (size_t i = 0; doc && (*rule)->observe && i < COUNT_OF((*rule)->reads); i++)
        if ((*rule)->reads[i] == object->object.kind)
            (*rule)->observe(gate->model, object, doc);
}

/* Failing. */

int64_t gate_due_ms(const struct gate *gate)
{
    int64_t first_ms = lock_lines_due_ms(gate);

    TABLE_EACH (struct held_group, group, &gate->groups) {
        int64_t group_ms = due_ms(gate, group);

        first_ms = MINIMUM(first_ms, group_ms);
    }
    return first_ms;
}

void gate_close(struct gate *gate, int64_t time_ms, bool abandon, struct arena *arena,
                struct closure_list *closures)
{
    gate->now_ms = time_ms;
    lock_lines_close(gate, abandon, arena, closures);
    gather(gate);
    TABLE_EACH (struct held_group, group, &gate->groups) {
        struct gate_review *review = &group->review;
        bool failed = due_ms(gate, group) <= time_ms;

        if (!failed && !abandon)
            continue;
        if (failed && !*review->failure) {
            memcpy(review->failure, review->lateness, MESSAGE_BYTES);
            gate_forget_revocations(gate);
        }

        const char *message = arena_copy_text(arena, review->failure);
        ARRAY_EACH (id, &group->binds)
            if (if_open(gate, *id))
                ARENA_PUSH(arena, closures,
                           {*id, 1, failed ? OUTCOME_FAILED : OUTCOME_ABANDONED, message});
    }
}

void gate_clear(struct gate *gate)
{
    TABLE_EACH (struct held_group, group, &gate->groups)
        free_group(group);
    table_deinit(&gate->groups);
    lock_lines_clear(gate);
    gate_forget_revocations(gate);
}
