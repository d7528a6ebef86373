/* tdm.c - time-division multiplexing: some nodes are lent to the cluster for a part of each day.
 * Only pods that accept this go there, and they are evicted when the time is up. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/plugins/load/rounds.h"
#include "core/plugins/load/window.h"

#define ZONE_PREFIX "tdm.revocable-zone."
#define PERIOD "tdm.evict.period"
#define ZONE_LABEL "volcano.sh/revocable-zone"

struct zone {
    const char *name;
    struct window window;
    struct complaint closed;
};

struct tdm {
    struct ARRAY_OF(struct zone) zones;
    int64_t period_ms;
};

/* A node with a zone. */
struct loan {
    const struct zone *zone;         /* NULL if the conf does not have it. */
    const struct complaint *refusal; /* NULL while it is open. */
};

struct loans {
    struct loan **by_node; /* NULL for a node that is not revocable. */
    bool any;
    bool any_open;
};

static const struct complaint NOT_REVOCABLE = {COMPLAINT_UNRESOLVABLE, "revocable-node",
                                               "not allow to dispatch to revocable node"};

static void tdm_check(const struct doc *arguments, struct checker *checker)
{
    struct window window;

    DOC_EACH_MEMBER (member, arguments)
        if (text_starts_with(member->key, ZONE_PREFIX) &&
            !window_parse(checker->arena, doc_text(&member->value), &window))
            checker_report(checker, SEVERITY_ERROR, &member->value,
                           "\"%.200s\" must be a window such as 22:00-06:00", member->key);
    if (doc_get(arguments, PERIOD) && argument_duration_ms(arguments, PERIOD, -1) < 0)
        checker_report(checker, SEVERITY_ERROR, doc_get(arguments, PERIOD),
                       "\"" PERIOD "\" must be a duration such as 1m");
}

static void *tdm_configure(struct instance *self)
{
    struct tdm *tdm = ARENA_NEW(&self->arena, struct tdm);

    tdm->period_ms = argument_duration_ms(self->arguments, PERIOD, MINUTE_MS);
    DOC_EACH_MEMBER (member, self->arguments) {
        struct zone zone = {.closed = {COMPLAINT_UNRESOLVABLE, "revocable-zone-closed", NULL}};

        if (!text_starts_with(member->key, ZONE_PREFIX) ||
            !window_parse(&self->arena, doc_text(&member->value), &zone.window))
            continue;
        zone.name = member->key + strlen(ZONE_PREFIX);
        zone.closed.text = arena_printf(&self->arena, "current time beyond revocable zone %s:%s",
                                        zone.name, doc_text(&member->value));
        ARENA_PUSH(&self->arena, &tdm->zones, zone);
    }
    return tdm;
}

/* Nodes. */

static struct loan loan_of(struct instance *self, const char *zone_name)
{
    const struct tdm *tdm = self->settings;
    struct arena *arena = self->cycle->arena;

    ARRAY_EACH (zone, &tdm->zones)
        if (text_equal(zone->name, zone_name))
            return (struct loan){zone,
                                 window_is_open(&zone->window, self->cycle) ? NULL : &zone->closed};

    struct complaint *unknown = ARENA_NEW(arena, struct complaint);
    *unknown = (struct complaint){COMPLAINT_UNRESOLVABLE, "revocable-zone-unknown",
                                  arena_printf(arena, "revocable zone %s not support", zone_name)};
    return (struct loan){NULL, unknown};
}

static void *tdm_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct loans *loans = ARENA_NEW(cycle->arena, struct loans);
    const char *label = intern_text(&cycle->interner, ZONE_LABEL);

    loans->by_node = ARENA_ARRAY(cycle->arena, struct loan *, cycle->columns->nodes.count);
    ARRAY_EACH (node, &cycle->columns->nodes) {
        const char *zone_name = labels_find((*node)->machine.labels, label);

        if (!zone_name || !*zone_name)
            continue;

        struct loan loan = loan_of(self, zone_name);
        loans->by_node[(*node)->index] = arena_copy(cycle->arena, &loan, sizeof(loan));
        loans->any = true;
        loans->any_open |= !loan.refusal;
    }
    return loans;
}

static const struct loan *node_loan(const struct instance *self, const struct node *node)
{
    const struct loans *loans = self->state;

    return node && node->index != NOT_LISTED ? loans->by_node[node->index] : NULL;
}

static bool tdm_filters(struct instance *self, const struct task *task)
{
    (void)task;
    return ((const struct loans *)self->state)->any;
}

static const struct complaint *tdm_filter(struct instance *self, const struct task *task,
                                          const struct node *node)
{
    const struct loan *loan = node_loan(self, node);

    if (!loan || loan->refusal)
        return loan ? loan->refusal : NULL;
    return task->pod.revocable ? NULL : &NOT_REVOCABLE;
}

static bool tdm_scores(struct instance *self, const struct task *task)
{
    return task->pod.revocable && ((const struct loans *)self->state)->any_open;
}

static bool tdm_score(struct instance *self, const struct task *task,
                      const struct candidates *group, struct scores scores)
{
    for (uint32_t i = 0; i < group->nodes.count; i++)
        if (node_loan(self, group->nodes.items[i]) &&
            !tdm_filter(self, task, group->nodes.items[i]))
            scores.node[i] += 100;
    return true;
}

/* Jobs. */

static int tdm_job_order(struct instance *self, const struct job *left, const struct job *right)
{
    (void)self;
    return left->group.preemptable - right->group.preemptable;
}

static enum vote tdm_job_pipelined(struct instance *self, const struct job *job)
{
    (void)self;
    return members_count(&job->members, COUNTED_PIPELINED) >= job->group.minimum ? VOTE_PERMIT
                                                                                 : VOTE_REJECT;
}

static bool tdm_job_starving(struct instance *self, const struct job *job)
{
    (void)self;
    return !job->group.preemptable && job->members.by_status[TASK_PENDING];
}

/* Victims. */

/* An integer, or a percentage of `total` rounded up; 0 if it is neither. */
static int64_t count_or_percentage(const char *text, int64_t total)
{
    char digits[12] = "";
    size_t length = strlen(text);
    bool is_percentage = length && text[length - 1] == '%';
    int64_t value;

    if (length >= sizeof(digits))
        return 0;
    memcpy(digits, text, length - is_percentage);
    if (!text_to_integer(digits, &value) || value != (int32_t)value)
        return 0;
    return is_percentage ? (value * total + 99) / 100 : value;
}

/* How many of the job's pods may be taken at once. */
static int64_t budget_of(const struct job *job)
{
    const char *least = labels_get(job->group.annotations, "volcano.sh/jdb-min-available");
    const char *most = labels_get(job->group.annotations, "volcano.sh/jdb-max-unavailable");
    const int32_t *count = job->members.by_status;
    int64_t total = job->members.total;

    if (least && *least) {
        int64_t spare = count[TASK_RUNNING] - count_or_percentage(least, total);

        return spare >= 0 ? spare : 1;
    }
    if (most && *most)
        return count_or_percentage(most, total) -
               (total - count[TASK_SUCCEEDED] - count[TASK_FAILED] - count[TASK_RUNNING]);
    return 1;
}

static bool may_claim(const struct task *task)
{
    return !task->pod.preemptable && !task->pod.revocable;
}

static double tdm_claim_weight(struct instance *self, enum eviction type, const struct task *task)
{
    (void)self;
    (void)type;
    return may_claim(task);
}

static bool tdm_victims(struct instance *self, const struct victim_request *asked, bool *allowed)
{
    struct task *const *candidates = asked->candidates.items;

    if (asked->type != EVICTION_PREEMPT)
        return false;
    for (uint32_t i = 0; i < asked->candidates.count; i++) {
        const struct task *task = candidates[i];
        int64_t budget = budget_of(task->job);

        for (uint32_t earlier = 0; budget > 0 && earlier < i; earlier++)
            budget -= allowed[earlier] && candidates[earlier]->job == task->job;
        allowed[i] = budget > 0 && may_claim(asked->task) && task->pod.preemptable &&
                     task->at.status == TASK_RUNNING && !node_loan(self, task->at.node);
    }
    return true;
}

static bool is_revoked_at_closing(const struct instance *self, const struct task *task)
{
    return task->pod.preemptable && round_may_take(self, task);
}

static void want_from_zone(struct instance *self, const struct zone *zone,
                           const struct task_list *running, struct task_list *wanted)
{
    struct cycle *cycle = self->cycle;
    int32_t *taken = ARENA_ARRAY(cycle->arena, int32_t, cycle->model->jobs.count);

    ARRAY_EACH (entry, running) {
        struct task *task = *entry;
        const struct loan *loan = node_loan(self, task->at.node);

        if (loan && loan->zone == zone && is_revoked_at_closing(self, task) &&
            taken[task->job->slot]++ < budget_of(task->job))
            ARENA_PUSH(cycle->arena, wanted, task);
    }
}

static void tdm_nominate(struct instance *self, const struct task_list *running,
                         struct task_list *victims)
{
    const struct tdm *tdm = self->settings;
    struct task_list wanted = {0};

    ARRAY_EACH (zone, &tdm->zones)
        if (!window_is_open(&zone->window, self->cycle))
            want_from_zone(self, zone, running, &wanted);
    round_nominate(self, tdm->period_ms, &wanted, victims);
}

/* Deadlines. */

static bool has_borrower(const struct instance *self, const struct node *node)
{
    ARRAY_EACH (task, &node->tasks)
        if (is_revoked_at_closing(self, *task))
            return true;
    return false;
}

static bool anyone_would_borrow(const struct cycle *cycle)
{
    ARRAY_EACH (job, &cycle->waiting)
        ARRAY_EACH (task, &(*job)->tasks)
            if ((*task)->pod.revocable && (*task)->pod.status == TASK_PENDING)
                return true;
    return false;
}

static void tdm_close(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    bool wanted = anyone_would_borrow(cycle);

    ARRAY_EACH (node, &cycle->columns->nodes) {
        const struct loan *loan = node_loan(self, *node);

        if (loan && loan->zone && (wanted || (!loan->refusal && has_borrower(self, *node))))
            cycle_wake_at(cycle, window_next_change_ms(&loan->zone->window, cycle));
    }
}

const struct plugin tdm_plugin = {
    .name = "tdm",
    .arguments =
        (const struct argument[]){{ZONE_PREFIX, ARGUMENT_OTHER}, {PERIOD, ARGUMENT_OTHER}, {0}},
    .check = tdm_check,
    .configure = tdm_configure,
    .open = tdm_open,
    .close = tdm_close,
    .job_order = tdm_job_order,
    .job_pipelined = tdm_job_pipelined,
    .job_starving = tdm_job_starving,
    .victims = tdm_victims,
    .claim_weight = tdm_claim_weight,
    .nominate_victims = tdm_nominate,
    .filters = tdm_filters,
    .filter = tdm_filter,
    .scores = tdm_scores,
    .score = tdm_score,
};
