#include "core/plan/victim_room.h"

#include "core/cycle/trial.h"
#include "core/plan/evictor.h"

enum {
    FAILURES_BEFORE_MEASURING = 3,
    MEASURED_LIMIT = 64, /* In one state. Each has a few numbers for every node. */
};

/* For claimants to whom the plugins allow the same victims. */
struct victim_room {
    struct bytes likeness;
    uint32_t failures;
    /* Indexed like their requests, which name the same resources. NULL until measured. */
    double *most;
    double *by_node; /* One such row for each node. */
};

/* False if some plugin may read more of the request than it says. */
static bool describe_claimant(const struct evictor *evictor, struct buffer *likeness)
{
    const struct task *task = evictor->claimant;
    const bool reclaims = evictor->type == EVICTION_RECLAIM;
    const int64_t facts[] = {task->job->queue->index, task->job->priority, task->pod.priority,
                             task->pod.shape->best_effort, task_request(task)->count};

    buffer_clear(likeness);
    buffer_append(likeness, facts, sizeof(facts));
    ARRAY_EACH (amount, task_request(task))
        buffer_append(likeness, &(uint32_t){2 * amount->dimension + !amount->value},
                      sizeof(uint32_t));
    /* A victim's own policy is asked too. */
    ARRAY_EACH (policy, &evictor->cycle->policies)
        EACH_PARTICIPANT (*policy, reclaims ? HOOK_RECLAIMABLE : HOOK_PREEMPTABLE) {
            const struct plugin *plugin = self->plugin;

            if (plugin->claim_weight)
                buffer_append(likeness, &(double){plugin->claim_weight(self, evictor->type, task)},
                              sizeof(double));
            else if (!plugin->preempts_by_rank && !(reclaims && plugin->reclaims_by_queue))
                return false;
        }
    return true;
}

static bool has_likeness(const void *room, const void *likeness)
{
    return bytes_equal(((const struct victim_room *)room)->likeness, buffer_bytes(likeness));
}

/* NULL if the claimant is like no other. */
static struct victim_room *room_for_claimant(struct evictor *evictor)
{
    struct cycle *cycle = evictor->cycle;
    struct victim_rooms *rooms = &evictor->rooms;
    struct buffer *likeness = &cycle->model->pool.key;
    const uint64_t state = trial_state_at(cycle, trial_mark(cycle));

    if (cycle->asks_outside || job_policy(evictor->claimant->job)->wants_cheapest_victims ||
        !describe_claimant(evictor, likeness))
        return NULL;
    if (state != rooms->state) {
        victim_rooms_deinit(rooms);
        *rooms = (struct victim_rooms){.state = state};
    }

    const uint64_t hash = hash_bytes(likeness->data, likeness->size, 0);
    struct victim_room *room = table_find(&rooms->by_claimant, hash, has_likeness, likeness);
    if (!room) {
        room = ARENA_NEW(&rooms->arena, struct victim_room);
        room->likeness = (struct bytes){arena_copy(&rooms->arena, likeness->data, likeness->size),
                                        likeness->size};
        table_insert(&rooms->by_claimant, hash, room);
    }
    return room;
}

static void measure(struct evictor *evictor, struct victim_room *room)
{
    const struct amounts *request = task_request(evictor->claimant);
    const struct node_list *nodes = &evictor->cycle->columns->nodes;
    struct arena *arena = &evictor->rooms.arena;

    evictor->rooms.measured++;
    room->most = ARENA_ARRAY(arena, double, request->count);
    room->by_node = ARENA_ARRAY(arena, double, (size_t)nodes->count * request->count);
    ARRAY_EACH (node, nodes) {
        double *row = room->by_node + (size_t)(*node)->index * request->count;

        evictor_choose_victims(evictor, *node);
        for (uint32_t i = 0; i < request->count; i++) {
            row[i] = evictor_room_on(evictor, *node, request->items[i].dimension);
            room->most[i] = MAXIMUM(room->most[i], row[i]);
        }
    }
}

static bool covers(const double *row, const struct amounts *request)
{
    for (uint32_t i = 0; i < request->count; i++)
        if (row[i] < (double)request->items[i].value)
            return false;
    return true;
}

bool victim_rooms_rule_out(struct evictor *evictor)
{
    const struct amounts *request = task_request(evictor->claimant);
    struct victim_room *room = evictor->rooms.by_claimant.count ? room_for_claimant(evictor) : NULL;

    if (room && !room->most && room->failures >= FAILURES_BEFORE_MEASURING &&
        evictor->rooms.measured < MEASURED_LIMIT)
        measure(evictor, room);
    if (!room || !room->most)
        return false;
    if (!covers(room->most, request))
        return true;
    for (uint32_t i = 0; i < evictor->cycle->columns->nodes.count; i++)
        if (covers(room->by_node + (size_t)i * request->count, request))
            return false;
    return true;
}

void victim_rooms_note_failure(struct evictor *evictor)
{
    struct victim_room *room = room_for_claimant(evictor);

    if (room)
        room->failures++;
}

void victim_rooms_deinit(struct victim_rooms *rooms)
{
    table_deinit(&rooms->by_claimant);
    arena_deinit(&rooms->arena);
}
