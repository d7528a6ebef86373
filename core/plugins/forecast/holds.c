/* holds.c - the timetable proposes, and the real placement decides: room is never held for a job
 * that a filter, its topology or its queue would refuse anyway.
 *
 * Usually the timetable is right, and one trial on its nodes confirms it. Otherwise a bisection
 * over the expected ends finds the time, and each of its trials costs a pass over the pods. */
#include "core/plugins/forecast/holds.h"

#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/rehearsal.h"

struct rehearsal {
    struct cycle *cycle;
    struct job *job;
    struct release_list releases;
    struct planned_start *start;
    bool frees_quota; /* Its own queue's pods count wherever they are. */
};

static void note_placements(struct rehearsal *rehearsal, uint32_t mark)
{
    struct cycle *cycle = rehearsal->cycle;

    rehearsal->start->pods.count = 0;
    for (uint32_t i = mark; i < trial_mark(cycle); i++) {
        const struct task *task = cycle->steps.items[i].task;

        ARENA_PUSH(cycle->arena, &rehearsal->start->pods,
                   {task_request(task), task->at.node->index, 1});
    }
}

/* Tries the job with the first `ended` pods gone: on all nodes, or on those marked in `only`. */
static bool starts_after(struct rehearsal *rehearsal, uint32_t ended, const bool *only)
{
    struct cycle *cycle = rehearsal->cycle;
    struct node_list within = {0};
    uint32_t mark = trial_mark(cycle);

    for (uint32_t i = 0; only && i < cycle->columns->nodes.count; i++)
        if (only[i])
            ARENA_PUSH(cycle->arena, &within, cycle->columns->nodes.items[i]);
    for (uint32_t i = 0; i < ended; i++) {
        const struct release *release = &rehearsal->releases.items[i];

        if (!only || only[release->pods.node] ||
            (rehearsal->frees_quota && release->job->queue == rehearsal->job->queue))
            rehearse_end(cycle, release->task);
    }

    uint32_t freed = trial_mark(cycle);
    bool starts = rehearse_turn(cycle, rehearsal->job, only ? &within : NULL);
    if (starts) {
        note_placements(rehearsal, freed);
        rehearsal->start->time_ms =
            ended ? rehearsal->releases.items[ended - 1].time_ms : cycle->time_ms;
    }
    trial_undo(cycle, mark);
    return starts;
}

/* Pods that end at one time go together. */
static uint32_t round_up(const struct release_list *releases, uint32_t ended)
{
    while (ended && ended < releases->count &&
           releases->items[ended].time_ms == releases->items[ended - 1].time_ms)
        ended++;
    return ended;
}

static bool bisect(struct rehearsal *rehearsal, uint32_t fewest)
{
    const struct release_list *releases = &rehearsal->releases;
    uint32_t enough = releases->count;

    if (!starts_after(rehearsal, enough, NULL))
        return false;
    while (fewest < enough) {
        uint32_t middle = fewest + (enough - fewest) / 2;
        uint32_t ended = round_up(releases, middle);

        if (starts_after(rehearsal, ended, NULL))
            enough = middle;
        else
            fewest = ended + 1;
    }
    return true;
}

static bool confirm(struct rehearsal *rehearsal, uint32_t ended, bool *search)
{
    struct cycle *cycle = rehearsal->cycle;
    bool *chosen = ARENA_ARRAY(cycle->arena, bool, cycle->columns->nodes.count);

    ARRAY_EACH (pods, &rehearsal->start->pods)
        chosen[pods->node] = true;
    if (!ended || !starts_after(rehearsal, ended, chosen))
        return *search && bisect(rehearsal, MAXIMUM(ended, 1));
    *search = false;
    return true;
}

static struct release_list current_releases(struct start_planner *planner, struct cycle *cycle)
{
    uint64_t state = trial_state_at(cycle, trial_mark(cycle)) + 1;

    if (planner->listed_in != state)
        planner->releases = releases_expected(planner->times, cycle, false);
    planner->listed_in = state;
    return planner->releases;
}

bool plan_start(struct start_planner *planner, struct job *job, const struct need *need,
                bool *search, struct planned_start *start)
{
    struct cycle *cycle = planner->times->owner->cycle;
    struct rehearsal rehearsal = {cycle, job, current_releases(planner, cycle), start,
                                  !amounts_are_empty(&job->queue->capability)};
    const struct cycle_request *request = cycle->request;
    struct cycle_request unobserved = *request;
    struct node_room now;
    struct node_room then = {0};
    uint32_t ended;

    node_room_init(&now, cycle);
    node_room_track(&now, need);
    node_room_copy(&then, &now);
    if (!rehearsal.releases.count ||
        !timetable_reserve(&then, &now, rehearsal.releases.items, rehearsal.releases.count, need,
                           &start->pods, &ended)) {
        *search = false;
        return false;
    }

    /* These placements are never meant, so nobody is to hear of them. */
    unobserved.observer = NULL;
    cycle->request = &unobserved;
    bool found = confirm(&rehearsal, ended, search);
    cycle->request = request;
    return found;
}
