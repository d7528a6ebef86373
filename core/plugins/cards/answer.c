#include "core/plugins/cards/answer.h"

#include "core/base/text.h"

bool is_exclusive_rule(const struct doc *rule)
{
    DOC_EACH_MEMBER (label, rule)
        if (label->value.type != DOC_STRING)
            return false;
    return doc_is(rule, DOC_MAP) && rule->count;
}

/* Pods that keep away from each other. */

static bool matches_rule(const struct task *task, const struct doc *rule)
{
    DOC_EACH_MEMBER (label, rule) {
        const char *value = labels_get(task->pod.labels, label->key);

        if (!value || !text_equal(value, doc_text(&label->value)))
            return false;
    }
    return is_exclusive_rule(rule);
}

static bool match_one_rule(const struct deviceshare *settings, const struct task *task,
                           const struct task *other)
{
    DOC_EACH_ITEM (rule, settings->exclusive_rules)
        if (matches_rule(task, rule) && (other == task || matches_rule(other, rule)))
            return true;
    return false;
}

bool task_avoids_pods(const struct instance *self, const struct task *task)
{
    struct card_table *table = self->state;
    const struct card_demand *first = card_table_demands(table, task->pod.shape);

    /* vGPU is the first kind, where it is one. */
    return first && first->kind->scheme == SCHEME_VGPU && first->is_scheduled &&
           (first->avoids_own_group || match_one_rule(self->settings, task, task));
}

static void bar_cards(const struct instance *self, const struct task *task,
                      const struct card_question *question, bool *barred)
{
    memset(barred, 0, question->cards->set->cards.count * sizeof(*barred));
    ARRAY_EACH (other, &question->cards->node->tasks) {
        struct share_cursor cursor = {
            .table = self->state, .cards = question->cards, .task = *other};
        bool is_fellow = question->demand->avoids_own_group && (*other)->job == task->job;
        bool is_rival = !question->cards->mig && match_one_rule(self->settings, task, *other);

        if (*other == task || !(is_fellow || is_rival) ||
            (question->time == CARDS_FUTURE && task_is_leaving(*other)))
            continue;
        for (struct held_share held; share_cursor_next(&cursor, &held);)
            barred[held.card] |= is_rival || held.use.memory || held.use.cores;
    }
}

/* The one question. */

static const struct complaint *complaint_for(const struct deviceshare *settings,
                                             const struct card_kind *kind, enum card_lack lack)
{
    enum card_complaint which = lack >= LACKS_SIZE ? CARDS_UNSUITABLE : SHORT_OF_SLOTS;

    if (lack == LACKS_MEMORY || lack == LACKS_CORES)
        which = lack == LACKS_MEMORY ? SHORT_OF_MEMORY : SHORT_OF_CORES;
    return &settings
                ->complaints[kind->scheme == SCHEME_ASCEND ? which + COMPLAINTS_PER_VENDOR : which];
}

struct card_answer cards_ask(const struct instance *self, const struct shape *shape,
                             const struct task *task, const struct node *node,
                             struct card_question question)
{
    const struct deviceshare *settings = self->settings;
    struct card_table *table = question.table = self->state;
    struct card_demand *demands = card_table_demands(table, shape);
    bool barred[CARD_LIMIT];
    double score = 0;

    question.policy = settings->policy;
    for (uint32_t i = 0; demands && i < table->kinds.count; i++) {
        question.demand = &demands[i];
        if (!question.demand->is_scheduled)
            continue;
        question.cards = card_table_node(table, node, question.demand->kind);
        question.barred =
            task && !i && question.cards->set && task_avoids_pods(self, task) ? barred : NULL;
        if (question.barred)
            bar_cards(self, task, &question, barred);

        enum card_lack lack = question.demand->needs_cards ? LACKS_CARDS : LACKS_NOTHING;
        if (question.cards->set)
            lack = cards_choose(&question, &score);
        if (lack == LACKS_MODE && question.sentences)
            ARENA_PUSH(question.arena, question.sentences,
                       "its cards are not in the mode that the pod asks for");
        if (lack)
            return (struct card_answer){complaint_for(settings, question.demand->kind, lack), 0};
    }
    return (struct card_answer){NULL, (double)(int64_t)(score + 0.5) * settings->weight};
}

struct kept_answer {
    uint64_t after; /* One more than the node's last change; 0 if there is none yet. */
    struct card_answer answer;
};

/* Many shapes ask for the same cards, and differ only in CPU or memory. They share their answers,
 * as long as there are few different demands. */
static struct kept_answer *kept_answer_for(const struct instance *self, const struct shape *shape,
                                           uint32_t index)
{
    enum {
        MOST_DEMANDS = 128
    };
    struct card_table *table = self->state;
    struct card_demand *demand = card_table_demands(table, shape);
    const struct cycle *cycle = self->cycle;

    if (!demand || cycle->request->plain)
        return NULL;
    if (!demand->kept_answers && table->demands_with_kept_answers < MOST_DEMANDS) {
        table->demands_with_kept_answers++;
        demand->kept_answers =
            ARENA_ARRAY(cycle->arena, struct kept_answer, cycle->columns->nodes.count);
    }
    return demand->kept_answers ? &demand->kept_answers[index] : NULL;
}

struct card_answer cards_ask_for_shape(const struct instance *self, const struct shape *shape,
                                       uint32_t node_index)
{
    const struct columns *columns = self->cycle->columns;
    struct kept_answer *kept = kept_answer_for(self, shape, node_index);
    uint64_t after = columns->changed_at[node_index] + 1;

    if (kept && kept->after == after)
        return kept->answer;

    struct card_answer answer =
        cards_ask_ahead(self, shape, NULL, columns->nodes.items[node_index]);
    if (kept)
        *kept = (struct kept_answer){after, answer};
    return answer;
}

struct card_answer cards_ask_ahead(const struct instance *self, const struct shape *shape,
                                   const struct task *task, const struct node *node)
{
    return cards_ask(self, shape, task, node, (struct card_question){.time = CARDS_FUTURE});
}

/* What the task has already. */

static bool fits_beside(const struct instance *self, const struct task *task,
                        const struct card_question *question)
{
    const struct node_cards *cards = question->cards;
    struct share_cursor cursor = {.table = self->state, .cards = cards, .task = task};
    struct card_use uses[CARD_LIMIT];
    bool barred[CARD_LIMIT] = {0};

    memset(uses, 0, cards->set->cards.count * sizeof(*uses));
    ARRAY_EACH (other, &cards->node->tasks)
        if (*other != task &&
            !(question->time == CARDS_FUTURE ? task_is_leaving(*other)
                                             : (*other)->at.status == TASK_PIPELINED))
            card_uses_add_task(self->state, cards, *other, uses);
    if (cards->kind->scheme == SCHEME_VGPU && task_avoids_pods(self, task))
        bar_cards(self, task, question, barred);
    for (struct held_share held; share_cursor_next(&cursor, &held);) {
        const struct card *card = &cards->set->cards.items[held.card];

        if (!card->healthy || barred[held.card] ||
            !card_has_room(card, &uses[held.card], &held.use))
            return false;
        card_use_add(&uses[held.card], &held.use);
    }
    return true;
}

bool cards_still_fit(const struct instance *self, const struct task *task)
{
    struct card_table *table = self->state;
    struct card_demand *demands = card_table_demands(table, task->pod.shape);

    for (uint32_t i = 0; demands && i < table->kinds.count; i++) {
        struct node_cards cards = node_cards_of(task->at.node, demands[i].kind);
        struct card_question future = {
            .cards = &cards, .demand = &demands[i], .time = CARDS_FUTURE};
        struct card_question now = {.cards = &cards, .demand = &demands[i], .time = CARDS_NOW};

        if (cards.set && !(fits_beside(self, task, &future) &&
                           (task->at.status == TASK_PIPELINED || fits_beside(self, task, &now))))
            return false;
    }
    return true;
}
