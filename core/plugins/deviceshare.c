/* deviceshare.c - gives pods shares of single cards: vGPU, gpushare and HAMi's Ascend cards.
 *
 * A node's totals say nothing about any one card, so this plugin asks of each node which cards the
 * pod would get (cards/choice.c). That depends on the shape and the node alone, so the answers are
 * kept like any local filter's. Only a pod that must keep away from certain others, and the node
 * lock, need the free hooks. */
#include "core/base/text.h"
#include "core/model/node_lock.h"
#include "core/plugins/cards/answer.h"
#include "core/plugins/cards/handover.h"
#include "core/plugins/declarations.h"

#define ARGUMENT_MIND_CLUSTER "deviceshare.AscendMindClusterVNPUEnable"
#define ARGUMENT_LOCK "deviceshare.NodeLockEnable"
#define ARGUMENT_POLICY "deviceshare.SchedulePolicy"
#define ARGUMENT_WEIGHT "deviceshare.ScheduleWeight"
#define ARGUMENT_RULES "deviceshare.GPUExclusiveRules"

/* A device plugin takes a second or two. Until then, binds may queue behind tephra's own lock. */
#define OWN_LOCK_PATIENCE_MS (30 * SECOND_MS)

/* The conf. */

static void deviceshare_check(const struct doc *arguments, struct checker *checker)
{
    const struct doc *policy = doc_get(arguments, ARGUMENT_POLICY);
    const struct doc *rules = doc_get(arguments, ARGUMENT_RULES);
    bool vgpu = argument_boolean(arguments, ARGUMENT_VGPU, false);
    int gpu_schemes = vgpu + argument_boolean(arguments, ARGUMENT_GPU_MEMORY, false) +
                      argument_boolean(arguments, ARGUMENT_GPU_NUMBER, false);

    if (argument_boolean(arguments, ARGUMENT_MIND_CLUSTER, false))
        checker_report(checker, SEVERITY_ERROR, doc_get(arguments, ARGUMENT_MIND_CLUSTER),
                       "tephra does not implement " ARGUMENT_MIND_CLUSTER);
    if (gpu_schemes > 1)
        checker_report(checker, SEVERITY_ERROR, arguments,
                       "only one of " ARGUMENT_VGPU ", " ARGUMENT_GPU_MEMORY
                       " and " ARGUMENT_GPU_NUMBER " may be true");
    if (*doc_text(policy) && !text_equal(doc_text(policy), "binpack") &&
        !text_equal(doc_text(policy), "spread"))
        checker_report(checker, SEVERITY_IGNORED, policy,
                       ARGUMENT_POLICY " must be binpack or spread");
    if (rules && (!vgpu || rules->type != DOC_LIST))
        checker_report(checker, SEVERITY_IGNORED, rules,
                       ARGUMENT_RULES " must be a list, and needs " ARGUMENT_VGPU);
    DOC_EACH_ITEM (rule, rules)
        if (!is_exclusive_rule(rule))
            checker_report(checker, SEVERITY_IGNORED, rule,
                           "a rule of " ARGUMENT_RULES " must be a map from labels to strings");
}

static void word_complaints(struct arena *arena, struct complaint *complaints, const char *opening)
{
    static const struct complaint endings[] = {
        [SHORT_OF_MEMORY] = {COMPLAINT_RESOLVABLE, "card-memory",
                             "too few cards have the memory free"},
        [SHORT_OF_CORES] = {COMPLAINT_RESOLVABLE, "card-cores",
                            "too few cards have the cores free"},
        [SHORT_OF_SLOTS] = {COMPLAINT_RESOLVABLE, "card-users",
                            "too few cards can take another user"},
        [CARDS_UNSUITABLE] = {COMPLAINT_UNRESOLVABLE, "card-type",
                              "too few healthy cards suit the pod"},
    };

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        complaints[i] = endings[i];
        complaints[i].text = arena_printf(arena, "%s: %s", opening, endings[i].text);
    }
}

static void *deviceshare_configure(struct instance *self)
{
    struct deviceshare *settings = ARENA_NEW(&self->arena, struct deviceshare);
    const char *policy = doc_text(doc_get(self->arguments, ARGUMENT_POLICY));
    const char *opening = "hami-vgpuDeviceSharing error";

    if (text_equal(policy, "binpack"))
        settings->policy = CARDS_BINPACK;
    if (text_equal(policy, "spread"))
        settings->policy = CARDS_SPREAD;
    settings->weight = (double)MAXIMUM(argument_integer(self->arguments, ARGUMENT_WEIGHT, 0), 0);
    settings->locks = argument_boolean(self->arguments, ARGUMENT_LOCK, false);
    settings->exclusive_rules = doc_get(self->arguments, ARGUMENT_RULES);
    if (argument_boolean(self->arguments, ARGUMENT_GPU_MEMORY, false))
        opening = "GpuShare no enough gpu memory on node";
    if (argument_boolean(self->arguments, ARGUMENT_GPU_NUMBER, false))
        opening = "GpuNumber no enough gpu number on node";
    word_complaints(&self->arena, settings->complaints, opening);
    word_complaints(&self->arena, settings->complaints + COMPLAINTS_PER_VENDOR,
                    "no ascend device available");
    self->local_complaints = settings->complaints;
    return settings;
}

static void deviceshare_own_resources(struct instance *self, const struct store *store,
                                      struct arena *arena, struct text_list *names)
{
    struct card_kinds kinds = card_kinds_read(arena, store, self->arguments);

    ARRAY_EACH (kind, &kinds)
        if (kind->scheme == SCHEME_ASCEND) {
            ARENA_PUSH(arena, names, arena_copy_text(arena, kind->memory));
            ARENA_PUSH(arena, names, kind->cores);
        }
}

static void *deviceshare_open(struct instance *self)
{
    return card_table_open(self->cycle, self->arguments);
}

static void deviceshare_close(struct instance *self)
{
    card_table_close(self->state);
}

/* Filters and scores. */

static bool deviceshare_reads_request(struct instance *self, const struct shape *shape)
{
    return card_table_demands(self->state, shape);
}

static void deviceshare_local_filter(struct instance *self, const struct shape *shape,
                                     struct span span, uint8_t *complaints)
{
    if (!card_table_demands(self->state, shape))
        return;
    for (uint32_t i = 0; i < span.count; i++) {
        const struct complaint *complaint =
            cards_ask_for_shape(self, shape, span_index(span, i)).complaint;

        if (complaint)
            complaints[i] |= (uint8_t)(1U << (complaint - self->local_complaints));
    }
}

static void deviceshare_local_score(struct instance *self, const struct shape *shape,
                                    struct span span, struct scores scores)
{
    const struct deviceshare *settings = self->settings;

    if (settings->weight == 0 || !card_table_demands(self->state, shape))
        return;
    for (uint32_t i = 0; i < span.count; i++)
        scores.node[i] += cards_ask_for_shape(self, shape, span_index(span, i)).score;
}

/* The annotation that must be taken before the task's bind to that node, or NULL. */
static const char *lock_for(const struct instance *self, const struct task *task,
                            const struct node *node)
{
    const struct deviceshare *settings = self->settings;
    struct card_table *table = self->state;
    const struct card_demand *demands =
        settings->locks ? card_table_demands(table, task->pod.shape) : NULL;

    for (uint32_t i = 0; demands && i < table->kinds.count; i++)
        if (demands[i].is_scheduled && demands[i].takes_lock &&
            (!node || card_sets_find(&node->machine.card_sets, demands[i].kind->family)))
            return demands[i].kind->lock;
    return NULL;
}

static const struct complaint *lock_complaint(const struct instance *self, const struct task *task,
                                              const struct node *node)
{
    static const struct complaint locked = {COMPLAINT_UNRESOLVABLE, "node-lock",
                                            "node(s) were locked for their device plugin"};
    const char *key = node->machine.locks ? lock_for(self, task, node) : NULL;
    int64_t now_ms = self->cycle->time_ms;

    if (!key)
        return NULL;

    struct node_lock lock = node_lock_read(self->cycle->model, node, key);
    if (node_lock_can_be_taken(&lock, now_ms) ||
        (lock.pod && lock.taken_ms > now_ms - OWN_LOCK_PATIENCE_MS))
        return NULL;
    if (lock.taken_ms != TIME_NEVER)
        cycle_wake_at(self->cycle, lock.taken_ms + LOCK_LIFE_MS + 1);
    return &locked;
}

static bool deviceshare_filters(struct instance *self, const struct task *task)
{
    return lock_for(self, task, NULL) || task_avoids_pods(self, task);
}

static const struct complaint *deviceshare_filter(struct instance *self, const struct task *task,
                                                  const struct node *node)
{
    const struct complaint *locked = lock_complaint(self, task, node);

    if (locked || !task_avoids_pods(self, task))
        return locked;
    return cards_ask_ahead(self, task->pod.shape, task, node).complaint;
}

static bool deviceshare_may_wait(struct instance *self, const struct task *task)
{
    return self->cycle->model->tasks_in_transit && card_table_demands(self->state, task->pod.shape);
}

static bool deviceshare_must_wait(struct instance *self, const struct task *task,
                                  const struct node *node)
{
    return tally_get(&node->releasing, DIMENSION_PODS) &&
           cards_ask(self, task->pod.shape, task, node, (struct card_question){.time = CARDS_NOW})
               .complaint;
}

static bool deviceshare_scores(struct instance *self, const struct task *task)
{
    return ((const struct deviceshare *)self->settings)->weight != 0 &&
           task_avoids_pods(self, task);
}

/* Corrects the local score, which was for cards that the task may have to avoid. */
static bool deviceshare_score(struct instance *self, const struct task *task,
                              const struct candidates *group, struct scores scores)
{
    for (uint32_t i = 0; i < group->nodes.count; i++)
        scores.node[i] +=
            cards_ask_ahead(self, task->pod.shape, task, group->nodes.items[i]).score -
            cards_ask_ahead(self, task->pod.shape, NULL, group->nodes.items[i]).score;
    return true;
}

static void deviceshare_detail(struct instance *self, const struct task *task,
                               const struct node *node, struct arena *arena,
                               struct text_list *sentences)
{
    const char *key = lock_for(self, task, node);

    if (key) {
        struct node_lock lock = node_lock_read(self->cycle->model, node, key);

        if (!node_lock_can_be_taken(&lock, self->cycle->time_ms))
            ARENA_PUSH(arena, sentences,
                       arena_printf(arena, "its annotation %s is %s", key, lock.value));
    }
    cards_ask(self, task->pod.shape, task, node,
              (struct card_question){.time = CARDS_FUTURE, .sentences = sentences, .arena = arena});
}

/* Placements. */

/* A task that is put back where it was, as by an undo, keeps its cards if it can. */
static bool deviceshare_placed(struct instance *self, const struct task *task,
                               const struct node *node)
{
    struct arena *arena = self->cycle->arena;
    const struct holdings *before = task->at.chosen;
    bool is_allocated = task->at.status == TASK_ALLOCATED;

    if ((!is_allocated && task->at.status != TASK_PIPELINED) ||
        job_policy(task->job) != self->policy || !card_table_demands(self->state, task->pod.shape))
        return true;
    if (before && before->shares.count && cards_still_fit(self, task))
        return true;

    struct holdings *chosen = ARENA_NEW(arena, struct holdings);
    chosen->cpus = before ? before->cpus : NULL;
    if (before && before->shares.count)
        task_choose(self->cycle->model, task, arena_copy(arena, chosen, sizeof(*chosen)));
    if (cards_ask(self, task->pod.shape, task, node,
                  (struct card_question){.time = is_allocated ? CARDS_NOW : CARDS_FUTURE,
                                         .shares = &chosen->shares,
                                         .arena = arena})
            .complaint)
        return false;
    task_choose(self->cycle->model, task, chosen);
    return true;
}

static void deviceshare_binding(struct instance *self, const struct task *task,
                                struct decision *bind)
{
    struct card_table *table = self->state;

    if (!card_table_demands(table, task->pod.shape))
        return;
    ARRAY_EACH (kind, &table->kinds) {
        struct node_cards cards = node_cards_of(task->at.node, kind);

        if (cards.set && cards_hand_over(table, &cards, task, &bind->assignment))
            bind->assignment.lock = lock_for(self, task, task->at.node);
    }
}

static bool deviceshare_lost_assignment(struct instance *self, const struct task *task)
{
    return !cards_still_fit(self, task);
}

static const struct argument ARGUMENTS[] = {
    {ARGUMENT_GPU_MEMORY, ARGUMENT_BOOLEAN},   {ARGUMENT_GPU_NUMBER, ARGUMENT_BOOLEAN},
    {ARGUMENT_VGPU, ARGUMENT_BOOLEAN},         {ARGUMENT_ASCEND, ARGUMENT_BOOLEAN},
    {ARGUMENT_MIND_CLUSTER, ARGUMENT_BOOLEAN}, {ARGUMENT_LOCK, ARGUMENT_BOOLEAN},
    {ARGUMENT_POLICY, ARGUMENT_TEXT},          {ARGUMENT_WEIGHT, ARGUMENT_INTEGER},
    {ARGUMENT_MAP_NAME, ARGUMENT_TEXT},        {ARGUMENT_MAP_NAMESPACE, ARGUMENT_TEXT},
    {ARGUMENT_RULES, ARGUMENT_OTHER},          {0},
};

const struct plugin deviceshare_plugin = {
    .name = DEVICESHARE_NAME,
    .arguments = ARGUMENTS,
    .check = deviceshare_check,
    .configure = deviceshare_configure,
    .own_resources = deviceshare_own_resources,
    .open = deviceshare_open,
    .close = deviceshare_close,
    .placed = deviceshare_placed,
    .binding = deviceshare_binding,
    .lost_assignment = deviceshare_lost_assignment,
    .reads_request = deviceshare_reads_request,
    .local_filter = deviceshare_local_filter,
    .local_score = deviceshare_local_score,
    .filters = deviceshare_filters,
    .filter = deviceshare_filter,
    .may_wait = deviceshare_may_wait,
    .must_wait = deviceshare_must_wait,
    .detail = deviceshare_detail,
    .scores = deviceshare_scores,
    .score = deviceshare_score,
};
