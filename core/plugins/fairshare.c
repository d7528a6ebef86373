/* fairshare.c - who has used less goes first: namespaces within a queue, and queues by weight.
 *
 * Usage is the amount held over all past time, with a weight that halves each half-life. A pod that
 * has held r since a time t ago adds r * (1 - 2^(-t / half-life)). The part of pods that have ended
 * is remembered as records are applied; that of running pods is added up in each cycle in which a
 * queue is asked about, which costs a pass over that queue's pods. A pod that starts in this cycle
 * adds nothing yet, so the order stays the same all cycle. */
#include "core/plugins/fairshare.h"

#include "core/base/heap.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/model/plugin_memory.h"
#include "core/plugins/declarations.h"
#include "core/plugins/queues/rows.h"
#include "core/plugins/queues/team_memory.h"

#define TARGETS "fairshare.targetQueues"
#define RESOURCE "fairshare.resourceKey"
#define HALF_LIFE "fairshare.halfLifeMinutes"
#define GATE "fairshare.enableEnqueueGate"

enum {
    DEFAULT_HALF_LIFE_MINUTES = 240,
    LONGEST_HALF_LIFE_MINUTES = 3650 * 24 * 60,
    HALF_LIVES_KEPT = 32,
    /* Running pods' usage is summed in these fractions, so that their order does not matter. */
    FRACTIONS = 1024,
};

struct fairshare_settings {
    struct text_list targets; /* Sorted. None: every queue. */
    const char *resource;
    int64_t half_life_ms;
    bool gates;
};

struct team {
    const char *namespace;
    int128 accrued; /* By the pods that run. */
    int128 running;
    int128 demand; /* That, and what its waiting jobs ask for. */
    double usage;
};

struct queue_past {
    bool known;
    bool targeted;
    uint32_t dimension; /* By which its namespaces are compared. */
    double usage;
    double level; /* For the gate: the most that max-min fairness gives any namespace. */
};

struct fairshare {
    struct queue_past *queues; /* By index. */
    const struct team **teams; /* By job slot, once its queue is known; NULL if not targeted. */
};

/* Volcano's examples write it as a string. 0 if it is no positive whole number. */
static int64_t half_life_minutes(const struct doc *arguments)
{
    const struct doc *value = doc_get(arguments, HALF_LIFE);
    int64_t minutes = doc_integer(value, 0);

    if (doc_is(value, DOC_STRING) && !text_to_integer(doc_text(value), &minutes))
        return 0;
    return MINIMUM(MAXIMUM(minutes, 0), LONGEST_HALF_LIFE_MINUTES);
}

static void fairshare_check(const struct doc *arguments, struct checker *checker)
{
    if (doc_get(arguments, HALF_LIFE) && !half_life_minutes(arguments))
        checker_report(checker, SEVERITY_IGNORED, doc_get(arguments, HALF_LIFE),
                       HALF_LIFE " must be a positive whole number, so it stays %d",
                       DEFAULT_HALF_LIFE_MINUTES);
}

static void *fairshare_configure(struct instance *self)
{
    struct fairshare_settings *settings = ARENA_NEW(&self->arena, struct fairshare_settings);
    struct text_list names =
        text_split(&self->arena, doc_text(doc_get(self->arguments, TARGETS)), ',');
    const char *resource = doc_text(doc_get(self->arguments, RESOURCE));
    int64_t minutes = half_life_minutes(self->arguments);

    ARRAY_EACH (name, &names)
        if (**name)
            ARENA_PUSH(&self->arena, &settings->targets, *name);
    ARRAY_SORT(&settings->targets, text_list_order);
    settings->resource = *resource ? resource : GPU_RESOURCE;
    settings->half_life_ms = MINUTE_MS * (minutes ? minutes : DEFAULT_HALF_LIFE_MINUTES);
    settings->gates = argument_boolean(self->arguments, GATE, false);
    return settings;
}

static bool is_targeted(const struct instance *self, const char *queue)
{
    const struct fairshare_settings *settings = self->settings;

    return !settings->targets.count || text_list_search(&settings->targets, queue);
}

/* NULL stands for the resource by which queues are compared. */
static uint32_t dimension_for(const struct instance *self, const struct model *model,
                              const char *queue, struct arena *arena)
{
    const struct fairshare_settings *settings = self->settings;
    const char *own =
        queue ? doc_text(doc_get(self->arguments, arena_printf(arena, RESOURCE ".%s", queue))) : "";

    return dimension_find(&model->dimensions, *own ? own : settings->resource);
}

/* 2^(-elapsed / half-life), by a series, as libm's last bits differ between machines. */
static double decay(const struct instance *self, int64_t elapsed_ms)
{
    int64_t half_life_ms = ((const struct fairshare_settings *)self->settings)->half_life_ms;

    if (elapsed_ms <= 0 || elapsed_ms / half_life_ms > 62)
        return elapsed_ms <= 0;

    double exponent =
        -0.6931471805599453 * (double)(elapsed_ms % half_life_ms) / (double)half_life_ms;
    double sum = 1;
    for (int term = 12; term > 0; term--)
        sum = 1 + sum * exponent / term;
    return sum / (double)(INT64_C(1) << elapsed_ms / half_life_ms);
}

static double accrued_by(const struct instance *self, const struct task *task, uint32_t dimension,
                         int64_t now_ms)
{
    int64_t amount = amounts_get(task_request(task), dimension);

    if (amount <= 0 || task->pod.started_ms >= now_ms)
        return 0;
    return (double)amount * (1 - decay(self, now_ms - task->pod.started_ms));
}

static double remembered(const struct instance *self, const struct doc *entry, int64_t now_ms)
{
    int64_t at_ms = doc_integer(doc_get(entry, TEAM_MEMORY_TIME), now_ms);

    return time_is_sane(at_ms) ? doc_real(doc_get(entry, "usage"), 0) * decay(self, now_ms - at_ms)
                               : 0;
}

static void remember(const struct instance *self, const struct ended_run *run,
                     const char *namespace, uint32_t dimension)
{
    const struct fairshare_settings *settings = self->settings;
    const char *key = team_key(run->scratch, self, run->task->job->group.queue, namespace);
    double more = accrued_by(self, run->task, dimension, run->time_ms);
    struct doc entry = DOC_EMPTY_MAP;

    if (more <= 0)
        return;
    doc_add(
        run->scratch, &entry, "usage",
        doc_of_real(remembered(self, plugin_memory_get(run->memory, key), run->time_ms) + more));
    team_remember(self, run, key, entry, HALF_LIVES_KEPT * settings->half_life_ms);
}

static void fairshare_run_ended(struct instance *self, const struct ended_run *run)
{
    const char *queue = run->task->job->group.queue;

    if (!is_targeted(self, queue))
        return;
    remember(self, run, run->task->pod.namespace,
             dimension_for(self, run->model, queue, run->scratch));
    remember(self, run, "", dimension_for(self, run->model, NULL, run->scratch));
}

/* A cycle. */

static void *fairshare_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct fairshare *state = ARENA_NEW(cycle->arena, struct fairshare);

    state->queues = ARENA_ARRAY(cycle->arena, struct queue_past, cycle->queues.count);
    state->teams = ARENA_ARRAY(cycle->arena, const struct team *, cycle->model->jobs.count);
    return state;
}

static struct team *team_in(struct instance *self, struct table *teams, const struct job *job)
{
    struct team *team = table_find_named(teams, job->stored->object.namespace);

    if (!team) {
        team = ARENA_NEW(self->cycle->arena, struct team);
        team->namespace = job->stored->object.namespace;
        table_insert_named(teams, team);
    }
    ((struct fairshare *)self->state)->teams[job->slot] = team;
    return team;
}

/* It reads pods as they were observed, which no trial changes. Returns what the job adds to its
 * queue's usage. */
static int128 count_job(struct instance *self, const struct queue_past *usage, struct team *team,
                        const struct job *job, uint32_t common)
{
    int64_t now_ms = self->cycle->time_ms;
    int128 accrued = 0;
    int128 asked = 0;

    ARRAY_EACH (entry, &job->tasks) {
        const struct task *task = *entry;
        int64_t amount = amounts_get(task_request(task), usage->dimension);

        if (task->pod.status == TASK_SUCCEEDED || task->pod.status == TASK_FAILED)
            continue;
        asked += amount;
        if (!task->pod.node_name)
            continue;

        int128 own = (int128)(FRACTIONS * accrued_by(self, task, usage->dimension, now_ms));
        team->running += amount;
        team->accrued += own;
        accrued += common == usage->dimension
                       ? own
                       : (int128)(FRACTIONS * accrued_by(self, task, common, now_ms));
    }
    team->demand +=
        job->tasks.count ? asked : amounts_get(&job->group.min_resources, usage->dimension);
    return accrued;
}

static int least_demand_first(const void *context, const void *left, const void *right)
{
    (void)context;
    return COMPARE(((const struct team *)left)->demand, ((const struct team *)right)->demand);
}

static double max_min_level(struct cycle *cycle, const struct queue *queue,
                            const struct queue_past *usage, const struct table *by_name)
{
    struct ARRAY_OF(const struct team *) teams = {0};
    int128 left = tally_get(&cycle->columns->total, usage->dimension);
    int64_t capability = amounts_get(&queue->capability, usage->dimension);

    left = capability > 0 ? MINIMUM(left, capability) : left;
    TABLE_EACH (const struct team, team, by_name)
        ARENA_PUSH(cycle->arena, &teams, team);
    sort_pointers(teams.items, teams.count, least_demand_first, NULL);
    for (uint32_t i = 0; i < teams.count; i++) {
        if (teams.items[i]->demand * (teams.count - i) > left)
            return to_real(left) / (teams.count - i);
        left -= teams.items[i]->demand;
    }
    return ABSENT;
}

static double usage_in_all(struct instance *self, const struct queue *queue, const char *namespace,
                           int128 accrued)
{
    struct cycle *cycle = self->cycle;
    const struct doc *entry =
        cycle_recall(cycle, team_key(cycle->arena, self, queue->name, namespace));

    return remembered(self, entry, cycle->time_ms) + to_real(accrued) / FRACTIONS;
}

static struct queue_past *usage_of(struct instance *self, const struct queue *queue)
{
    struct queue_past *usage = &((struct fairshare *)self->state)->queues[queue->index];
    struct cycle *cycle = self->cycle;
    struct table teams = {0};
    int128 accrued = 0;

    if (usage->known)
        return usage;
    usage->known = true;
    usage->targeted = is_targeted(self, queue->name);
    if (!usage->targeted)
        return usage;

    uint32_t common = dimension_for(self, cycle->model, NULL, cycle->arena);
    usage->dimension = dimension_for(self, cycle->model, queue->name, cycle->arena);
    ARRAY_EACH (job, &queue->jobs)
        accrued += count_job(self, usage, team_in(self, &teams, *job), *job, common);
    TABLE_EACH (struct team, team, &teams)
        team->usage = usage_in_all(self, queue, team->namespace, team->accrued);
    usage->usage = usage_in_all(self, queue, "", accrued) / MAXIMUM(queue->weight, 1);
    usage->level = max_min_level(cycle, queue, usage, &teams);
    table_deinit(&teams);
    return usage;
}

/* NULL if its queue is not targeted. */
static const struct team *team_of(struct instance *self, const struct job *job)
{
    usage_of(self, job->queue);
    return ((const struct fairshare *)self->state)->teams[job->slot];
}

struct past_usage fairshare_usage(const struct policy *policy, const struct job *job)
{
    struct instance *self = policy_plugin(policy, &fairshare_plugin);
    const struct team *team = self ? team_of(self, job) : NULL;

    if (!team)
        return (struct past_usage){0};
    return (struct past_usage){
        switch_is_on(self->switches, SWITCH_QUEUE_ORDER) ? usage_of(self, job->queue)->usage : 0,
        switch_is_on(self->switches, SWITCH_JOB_ORDER) ? team->usage : 0};
}

static int fairshare_job_order(struct instance *self, const struct job *left,
                               const struct job *right)
{
    const struct team *ours = team_of(self, left);
    const struct team *theirs = team_of(self, right);

    if (!ours || !theirs || left->queue != right->queue)
        return 0;
    return ours->usage != theirs->usage ? COMPARE(ours->usage, theirs->usage)
                                        : COMPARE(ours->running, theirs->running);
}

static int fairshare_queue_order(struct instance *self, const struct queue *left,
                                 const struct queue *right)
{
    const struct queue_past *ours = usage_of(self, left);
    const struct queue_past *theirs = usage_of(self, right);

    if (!ours->targeted || !theirs->targeted)
        return 0;
    return left->priority != right->priority ? COMPARE(right->priority, left->priority)
                                             : COMPARE(ours->usage, theirs->usage);
}

static enum vote fairshare_enqueueable(struct instance *self, const struct job *job,
                                       struct reason *why)
{
    const struct fairshare_settings *settings = self->settings;
    const struct team *team = settings->gates ? team_of(self, job) : NULL;
    double level = team ? usage_of(self, job->queue)->level : ABSENT;

    if (!team || level == ABSENT || team->running <= 0 || to_real(team->running) < level)
        return VOTE_ABSTAIN;
    *why = (struct reason){REASON_PLUGIN, self->plugin->name,
                           .detail = "its namespace runs its fair share of the queue already"};
    return VOTE_REJECT;
}

static const struct argument ARGUMENTS[] = {
    {TARGETS, ARGUMENT_TEXT},
    {RESOURCE, ARGUMENT_TEXT},
    {RESOURCE ".", ARGUMENT_TEXT},
    {HALF_LIFE, ARGUMENT_OTHER},
    {GATE, ARGUMENT_BOOLEAN},
    /* The journal keeps the usage, so these are without effect. */
    {"fairshare.persistState", ARGUMENT_OTHER},
    {"fairshare.stateNamespace", ARGUMENT_OTHER},
    {"fairshare.stateConfigMap", ARGUMENT_OTHER},
    {"fairshare.flushIntervalSeconds", ARGUMENT_OTHER},
    {0},
};

const struct plugin fairshare_plugin = {
    .name = "fairshare",
    .arguments = ARGUMENTS,
    .check = fairshare_check,
    .configure = fairshare_configure,
    .open = fairshare_open,
    .run_ended = fairshare_run_ended,
    .queue_order = fairshare_queue_order,
    .job_order = fairshare_job_order,
    .enqueueable = fairshare_enqueueable,
};
