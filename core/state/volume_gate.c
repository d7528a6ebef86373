#include "core/state/volume_gate.h"

#include <stdio.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/state/status.h"

struct held_group {
    char *job_id;
    const struct intents *intents;
    struct model *model;
    struct id_list binds;
    uint32_t ordered_count; /* How many of them have had their volumes ordered. */

    /* The last judgement, which stands until a claim, a volume, a node or a bind changes. */
    uint64_t revision;
    uint32_t open_count;
    int64_t deadline_ms; /* Of the first claim that is still awaited; TIME_NEVER if none is. */
    char awaited[512];
    char failure[768]; /* Once set, it stays. */
};

static const struct intent *open_bind(const struct held_group *group, struct decision_id id)
{
    const struct intent *intent = intents_find(group->intents, id);

    return intent && intent->object ? intent : NULL;
}

static uint32_t count_open(const struct held_group *group)
{
    uint32_t count = 0;

    ARRAY_EACH (id, &group->binds)
        count += open_bind(group, *id) != NULL;
    return count;
}

static void fail(struct held_group *group, const char *kind, const char *name, const char *fault)
{
    if (!*group->failure)
        (void)snprintf(group->failure, sizeof(group->failure), "volume: %s %s %s", kind, name,
                       fault);
}

static bool reaches(struct model *model, const struct stored *volume, const struct node *node)
{
    struct interner interner = {.pool = &model->pool};
    struct node_terms terms = node_terms_read(&interner, volume_affinity(volume));
    bool reached = !volume_affinity(volume) || node_terms_match(&terms, node->machine.labels, NULL);

    interner_release(&interner);
    return reached;
}

/* NULL while the claim may yet be bound. */
static const char *unbound_fault(const struct store *store, const struct stored *claim,
                                 struct volume_order order, const struct node *node)
{
    const struct stored *volume = volume_find(store, order.volume);
    const char *selected = claim_selected_node(claim);

    if (!*order.volume)
        return *selected && !text_equal(selected, node->name) ? "went to another node" : NULL;
    if (!volume || (doc_path(volume->doc, "spec.claimRef") && !volume_is_for(volume, claim)))
        return "lost the volume that was chosen for it";
    return NULL;
}

static void judge_order(struct held_group *group, const struct volume_wait *wait,
                        struct volume_order order, const struct node *node)
{
    const struct store *store = &group->model->store;
    const struct stored *claim = claim_find(store, wait->pod->object.namespace, order.claim);
    int64_t deadline_ms = MINIMUM(volume_orders_deadline_ms(&wait->volumes), TIME_NEVER - 1);

    if (!claim || !text_equal(claim->object.uid, order.claim_uid) ||
        doc_path(claim->doc, "metadata.deletionTimestamp")) {
        fail(group, "claim", order.claim, "was deleted");
        return;
    }

    bool bound = claim_is_bound(claim);
    const char *fault = bound ? NULL : unbound_fault(store, claim, order, node);
    const struct stored *volume =
        bound ? volume_find(store, doc_text(doc_path(claim->doc, "spec.volumeName"))) : NULL;
    if (volume && !reaches(group->model, volume, node))
        fault = "was bound to a volume that the node cannot reach";
    if (fault) {
        fail(group, "claim", order.claim, fault);
    } else if (!volume && deadline_ms < group->deadline_ms) {
        group->deadline_ms = deadline_ms;
        (void)snprintf(group->awaited, sizeof(group->awaited), "%s", order.claim);
    }
}

static void judge_bind(struct held_group *group, const struct intent *bind)
{
    const struct stored *node = store_find(&group->model->store, KIND_NODE, "", bind->node);

    if (!node) {
        fail(group, "node", bind->node, "was deleted while the group waited for its volumes");
        return;
    }
    if (bind->wait && bind->wait->refused_claim)
        fail(group, "claim", bind->wait->refused_claim, "was refused by its provisioner");
    for (uint32_t i = 0; bind->wait && i < volume_orders_count(&bind->wait->volumes); i++)
        judge_order(group, bind->wait, volume_orders_get(&bind->wait->volumes, i), node->node);
}

static void judge(struct held_group *group)
{
    const struct shelf *shelves = group->model->store.shelves;
    uint64_t revision = 1 + shelves[KIND_VOLUME_CLAIM].revision + shelves[KIND_VOLUME].revision +
                        shelves[KIND_NODE].revision;
    uint32_t open_count = count_open(group);

    if (revision == group->revision && open_count == group->open_count)
        return;
    group->revision = revision;
    group->open_count = open_count;
    group->deadline_ms = TIME_NEVER;
    ARRAY_EACH (id, &group->binds)
        if (open_bind(group, *id))
            judge_bind(group, open_bind(group, *id));

    const struct job *job = table_find_named(&group->model->jobs_by_id, group->job_id);
    if (open_count < group->binds.count && !(job && job_has_minimums(job, COUNTED_READY)))
        fail(group, "group", group->job_id, "lost a pod while it waited for its volumes");
}

static int64_t due_ms(struct held_group *group)
{
    judge(group);
    return *group->failure && group->open_count ? 0 : group->deadline_ms;
}

static void set_text(struct write *write, struct doc *map, const char *key, const char *text)
{
    doc_put(&write->arena, map, key, doc_of_text(arena_copy_text(&write->arena, text)));
}

static struct write *earmark_write(const struct stored *volume, const struct stored *claim)
{
    struct write *write = write_about(WRITE_UPDATE, volume);
    struct doc *reference = doc_open(&write->arena, &write->changes, "spec.claimRef");

    set_text(write, reference, "apiVersion", "v1");
    set_text(write, reference, "kind", kind_info(KIND_VOLUME_CLAIM)->name);
    set_text(write, reference, "namespace", claim->object.namespace);
    set_text(write, reference, "name", claim->object.name);
    set_text(write, reference, "uid", claim->object.uid);
    if (!volume_is_for(volume, claim))
        set_text(write, doc_open(&write->arena, &write->changes, "metadata.annotations"),
                 "pv.kubernetes.io/bound-by-controller", "yes");
    return write;
}

static struct write *select_node_write(const struct stored *claim, const char *node)
{
    struct write *write = write_about(WRITE_UPDATE, claim);

    set_text(write, doc_open(&write->arena, &write->changes, "metadata.annotations"),
             SELECTED_NODE_ANNOTATION, node);
    return write;
}

/* `ordered` is the set of claims that have had their write. */
static void order_volumes(const struct store *store, const struct volume_wait *wait,
                          struct table *ordered, write_sink *sink, void *context)
{
    for (uint32_t i = 0; i < volume_orders_count(&wait->volumes); i++) {
        struct volume_order order = volume_orders_get(&wait->volumes, i);
        const struct stored *claim = claim_find(store, wait->pod->object.namespace, order.claim);
        const struct stored *volume = volume_find(store, order.volume);

        if (!claim || !text_equal(claim->object.uid, order.claim_uid) || claim_is_bound(claim) ||
            set_has(ordered, claim))
            continue;
        set_add(ordered, (struct stored *)claim);
        if (volume)
            sink(context, earmark_write(volume, claim));
        else if (!*order.volume && !*claim_selected_node(claim))
            sink(context, select_node_write(claim, wait->node));
    }
}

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

static void release_groups(struct volume_gate *gate, struct intents *intents)
{
    struct ARRAY_OF(struct held_group *) done = {0};
    uint32_t unsent_count = intents->unsent.count;

    TABLE_EACH (struct held_group, group, &gate->groups)
        if (due_ms(group) == TIME_NEVER)
            ARRAY_PUSH(&done, group);
    ARRAY_EACH (group, &done) {
        ARRAY_EACH (id, &(*group)->binds)
            if (open_bind(*group, *id))
                ARRAY_PUSH(&intents->unsent, *id);
        table_remove_named(&gate->groups, *group);
        free_group(*group);
    }
    ARRAY_DEINIT(&done);
    if (intents->unsent.count > unsent_count)
        ARRAY_SORT(&intents->unsent, decision_id_order);
}

/* A group whose binds have all been closed starts afresh. */
static void start_groups(struct volume_gate *gate, const struct intents *intents,
                         struct model *model)
{
    ARRAY_EACH (id, &intents->unsent) {
        const struct intent *intent = intents_find(intents, *id);
        const struct job *job = binding_job(intent);
        struct held_group *group = job ? table_find_named(&gate->groups, job->id) : NULL;

        if (group && group->binds.count && !count_open(group)) {
            table_remove_named(&gate->groups, group);
            free_group(group);
            group = NULL;
        }
        if (group || !job || !intent->wait)
            continue;
        group = NEW(struct held_group);
        group->job_id = memory_copy_text(job->id);
        group->intents = intents;
        group->model = model;
        table_insert_named(&gate->groups, group);
    }
}

/* Moves the binds that must wait from intents->unsent to their groups. */
static void gather(struct volume_gate *gate, struct intents *intents, struct model *model)
{
    uint32_t kept = 0;

    if (!gate->groups.count && !model->volume_waits.count)
        return;
    start_groups(gate, intents, model);
    ARRAY_EACH (id, &intents->unsent) {
        const struct job *job = binding_job(intents_find(intents, *id));
        struct held_group *group = job ? table_find_named(&gate->groups, job->id) : NULL;

        if (group) {
            ARRAY_PUSH(&group->binds, *id);
            group->revision = 0;
        } else {
            intents->unsent.items[kept++] = *id;
        }
    }
    intents->unsent.count = kept;
}

void volume_gate_pass(struct volume_gate *gate, struct intents *intents, struct model *model,
                      write_sink *sink, void *context)
{
    struct table ordered = {0};

    gather(gate, intents, model);
    release_groups(gate, intents);
    TABLE_EACH (struct held_group, group, &gate->groups) {
        for (; !*group->failure && group->ordered_count < group->binds.count;
             group->ordered_count++) {
            const struct intent *bind = open_bind(group, group->binds.items[group->ordered_count]);

            if (bind && bind->wait)
                order_volumes(&model->store, bind->wait, &ordered, sink, context);
        }
    }
    table_deinit(&ordered);
}

static bool provisions(const struct volume_wait *wait, const struct stored *claim)
{
    for (uint32_t i = 0; i < volume_orders_count(&wait->volumes); i++) {
        struct volume_order order = volume_orders_get(&wait->volumes, i);

        if (!*order.volume && text_equal(order.claim_uid, claim->object.uid))
            return true;
    }
    return false;
}

/* A provisioner takes the annotation away to ask for another node. */
void volume_gate_observe(struct model *model, const struct stored *claim, const struct doc *doc)
{
    if (!*claim_selected_node(claim) || doc_path(doc, "spec.volumeName") ||
        doc_get(doc_path(doc, "metadata.annotations"), SELECTED_NODE_ANNOTATION))
        return;
    TABLE_EACH (struct volume_wait, wait, &model->volume_waits)
        if (provisions(wait, claim))
            wait->refused_claim = arena_copy_text(&wait->arena, claim->object.name);
}

int64_t volume_gate_due_ms(const struct volume_gate *gate)
{
    int64_t first_ms = TIME_NEVER;

    TABLE_EACH (struct held_group, group, &gate->groups) {
        int64_t group_ms = due_ms(group);

        first_ms = MINIMUM(first_ms, group_ms);
    }
    return first_ms;
}

void volume_gate_close(struct volume_gate *gate, struct intents *intents, struct model *model,
                       int64_t time_ms, bool abandon, struct arena *arena,
                       struct closure_list *closures)
{
    gather(gate, intents, model);
    TABLE_EACH (struct held_group, group, &gate->groups) {
        bool failed = due_ms(group) <= time_ms;

        if (!failed && !abandon)
            continue;
        if (failed)
            fail(group, "claim", group->awaited, "was not bound in time");

        const char *message = arena_copy_text(arena, group->failure);
        ARRAY_EACH (id, &group->binds)
            if (open_bind(group, *id))
                ARENA_PUSH(arena, closures,
                           {*id, 1, failed ? OUTCOME_FAILED : OUTCOME_ABANDONED, message});
    }
}

void volume_gate_clear(struct volume_gate *gate)
{
    TABLE_EACH (struct held_group, group, &gate->groups)
        free_group(group);
    table_deinit(&gate->groups);
}
