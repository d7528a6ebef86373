/* extender.c - hands hooks to a program of the user's, by Volcano's protocol. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/extender_client.h"
#include "core/plugins/declarations.h"
#include "core/plugins/extender/reply.h"
#include "core/plugins/extender/session.h"

#define TIMEOUT "extender.httpTimeout"
#define IGNORABLE "extender.ignorable"
#define MANAGED_RESOURCES "extender.managedResources"

struct extender {
    struct session session;
    bool bypassed;              /* Its onSessionOpen failed. */
    const struct task *studied; /* The last task whose containers were read. */
    bool manages_studied;
    const struct complaint *last_complaint;
};

/* The conf. */

static const struct argument ARGUMENTS[] = {
#define VERB(constant, name) [constant] = {"extender." name "Verb", ARGUMENT_TEXT},
    EACH_VERB(VERB)
#undef VERB
        {EXTENDER_URL_ARGUMENT, ARGUMENT_TEXT},
    {TIMEOUT, ARGUMENT_DURATION},
    {IGNORABLE, ARGUMENT_BOOLEAN},
    {MANAGED_RESOURCES, ARGUMENT_OTHER},
    {0},
};

static const char *const VERB_NAMES[VERB_COUNT] = {
#define VERB(constant, name) [constant] = (name),
    EACH_VERB(VERB)
#undef VERB
};

static void extender_check(const struct doc *arguments, struct checker *checker)
{
    const struct doc *managed = doc_get(arguments, MANAGED_RESOURCES);
    const struct doc *url = doc_get(arguments, EXTENDER_URL_ARGUMENT);
    bool valid = !managed || doc_is(managed, DOC_STRING) || doc_is(managed, DOC_LIST);

    DOC_EACH_ITEM (item, managed)
        valid &= doc_is(item, DOC_STRING);
    if (!valid)
        checker_report(checker, SEVERITY_ERROR, managed,
                       "\"" MANAGED_RESOURCES
                       "\" must be a list of names, or names separated by commas");
    if (!strstr(doc_text(url), "://"))
        checker_report(checker, SEVERITY_ADVICE, url ? url : arguments,
                       "every call will fail: \"" EXTENDER_URL_ARGUMENT
                       "\" must begin with http:// or https://");
}

static struct text_list read_managed_resources(struct arena *arena, const struct doc *managed)
{
    struct text_list parts = text_split(arena, doc_text(managed), ',');
    struct text_list names = {0};

    DOC_EACH_ITEM (item, managed)
        ARENA_PUSH(arena, &parts, doc_text(item));
    ARRAY_EACH (part, &parts)
        if (**part)
            ARENA_PUSH(arena, &names, *part);
    return names;
}

static void *extender_configure(struct instance *self)
{
    const struct doc *arguments = self->arguments;
    struct endpoint *endpoint = ARENA_NEW(&self->arena, struct endpoint);
    int64_t timeout_ms = argument_duration_ms(arguments, TIMEOUT, SECOND_MS);

    *endpoint = (struct endpoint){
        .policy = self->policy->name,
        .url_prefix = doc_text(doc_get(arguments, EXTENDER_URL_ARGUMENT)),
        .timeout_ms = MAXIMUM(timeout_ms, 0),
        .ignorable = argument_boolean(arguments, IGNORABLE, false),
        .managed_resources =
            read_managed_resources(&self->arena, doc_get(arguments, MANAGED_RESOURCES)),
    };
    for (size_t verb = 0; verb < VERB_COUNT; verb++) {
        const char *path = doc_text(doc_get(arguments, ARGUMENTS[verb].name));

        endpoint->paths[verb] = *path ? path : NULL;
        endpoint->headings[verb] =
            arena_printf(&self->arena, "%s %s ", VERB_NAMES[verb],
                         extender_url(&self->arena, endpoint->url_prefix, path));
    }
    return endpoint;
}

/* Who is asked. */

static bool names_any(const struct doc *containers, const struct text_list *resources)
{
    DOC_EACH_ITEM (container, containers)
        ARRAY_EACH (name, resources)
            if (doc_get(doc_path(container, "resources.requests"), *name) ||
                doc_get(doc_path(container, "resources.limits"), *name))
                return true;
    return false;
}

static bool manages(struct extender *extender, const struct task *task)
{
    const struct text_list *resources = &extender->session.endpoint->managed_resources;

    if (!task || !resources->count)
        return true;
    if (task != extender->studied) {
        struct arena arena = {0};
        struct doc pod = stored_unpack(task->stored, &arena);

        extender->studied = task;
        extender->manages_studied = names_any(doc_path(&pod, "spec.containers"), resources) ||
                                    names_any(doc_path(&pod, "spec.initContainers"), resources);
        arena_deinit(&arena);
    }
    return extender->manages_studied;
}

static bool offers(const struct instance *instance, enum verb verb)
{
    const struct extender *extender = instance->state;

    return instance->plugin == &extender_plugin && extender->session.endpoint->paths[verb] &&
           !extender->bypassed;
}

/* NULL if nobody is to be asked. `task` is NULL for a job or a queue. As in Volcano, the last of
 * a conf's extenders to offer a hook answers for them all; only notices of moves go to each. */
static struct session *respondent(struct instance *self, enum verb verb, const struct task *task)
{
    struct extender *extender = offers(self, verb) ? self->state : NULL;

    if (verb != VERB_ALLOCATE && verb != VERB_DEALLOCATE)
        ARRAY_EACH (instance, &self->policy->instances)
            if (offers(*instance, verb))
                extender = (*instance)->state;
    return extender && manages(extender, task) ? &extender->session : NULL;
}

/* An extender can change its mind with no event to tell of it. */
static void ask_again_soon(struct cycle *cycle)
{
    if (cycle->waiting.count && !cycle->onlooking)
        cycle_wake_at(cycle, cycle->time_ms + cycle->settings->period_ms);
}

struct response {
    struct doc answer;     /* Null unless it was asked and has answered. */
    const char *objection; /* Its refusal, or a failure that may not be ignored; else NULL. */
    bool excused;          /* The call failed, and that is ignored. */
};

static struct response consult(struct instance *self, struct extender_question question)
{
    struct session *session = respondent(self, question.verb, question.task);
    struct doc answer = session ? session_ask(session, &question) : (struct doc){0};
    const char *failure = answer_failure(&answer);

    if (!session || !failure)
        return (struct response){answer, .objection = answer_refusal(&answer)};
    if (session->endpoint->ignorable)
        return (struct response){.excused = true};
    return (struct response){.objection =
                                 session_describe_failure(session, question.verb, failure)};
}

static void hold_up(struct instance *self, struct reason *why, const struct response *response,
                    const char *otherwise)
{
    *why = (struct reason){REASON_PLUGIN, EXTENDER_NAME,
                           .detail = response->objection ? response->objection : otherwise};
    ask_again_soon(self->cycle);
}

/* The cycle. */

static const struct session *earlier_session(const struct instance *self)
{
    ARRAY_EACH (policy, &self->cycle->policies) {
        const struct instance *first = policy_plugin(*policy, &extender_plugin);

        if (first)
            return first == self ? NULL : &((const struct extender *)first->state)->session;
    }
    return NULL;
}

static void *extender_open(struct instance *self)
{
    const struct endpoint *endpoint = self->settings;
    struct extender *extender = ARENA_NEW(self->cycle->arena, struct extender);

    session_init(&extender->session, self->cycle, endpoint, earlier_session(self));
    if (endpoint->paths[VERB_OPEN]) {
        struct doc answer =
            session_ask(&extender->session, &(struct extender_question){.verb = VERB_OPEN});

        extender->bypassed = answer_failure(&answer) && !endpoint->ignorable;
    }
    if (extender->bypassed)
        ask_again_soon(self->cycle);
    return extender;
}

static void extender_close(struct instance *self)
{
    struct session *session = &((struct extender *)self->state)->session;

    if (session->endpoint->paths[VERB_CLOSE])
        session_ask(session, &(struct extender_question){.verb = VERB_CLOSE});
    session_deinit(session);
}

/* Jobs and queues. */

static enum vote extender_enqueueable(struct instance *self, const struct job *job,
                                      struct reason *why)
{
    if (!respondent(self, VERB_ENQUEUEABLE, NULL))
        return VOTE_ABSTAIN;

    struct response response =
        consult(self, (struct extender_question){VERB_ENQUEUEABLE, .job = job});
    int64_t status = doc_integer(&response.answer, 0);
    if (response.excused || status > 0)
        return VOTE_PERMIT;
    if (!response.objection && !status) {
        ask_again_soon(self->cycle); /* A permit would spare the job the later tiers. */
        return VOTE_ABSTAIN;
    }
    hold_up(self, why, &response, "it does not admit the group");
    return VOTE_REJECT;
}

static void extender_enqueued(struct instance *self, const struct job *job)
{
    consult(self, (struct extender_question){VERB_ENQUEUED, .job = job});
}

/* Volcano has the rule for failures backwards here, so that an ignorable extender that is down
 * holds up every job. */
static bool extender_job_ready(struct instance *self, const struct job *job)
{
    struct response response = consult(self, (struct extender_question){VERB_READY, .job = job});
    bool ready = !response.objection && doc_boolean(&response.answer, true);

    if (!ready)
        ask_again_soon(self->cycle);
    return ready;
}

static bool extender_overused(struct instance *self, const struct queue *queue, struct reason *why)
{
    struct response response =
        consult(self, (struct extender_question){VERB_OVERUSED, .queue = queue});
    bool overused = response.objection || doc_boolean(&response.answer, false);

    if (overused)
        hold_up(self, why, &response, "it says that the queue is overused");
    return overused;
}

/* Victims and moves. */

static bool names_victim(const struct doc *victims, const struct task *task)
{
    DOC_EACH_ITEM (uid, victims)
        if (text_equal(doc_text(uid), task_uid(task)))
            return true;
    return false;
}

/* An ignorable failure abstains. In Volcano it protects everyone, and so starves the claimant. */
static bool extender_victims(struct instance *self, const struct victim_request *asked,
                             bool *allowed)
{
    const struct task_list *candidates = &asked->candidates;
    enum verb verb = asked->type == EVICTION_PREEMPT ? VERB_PREEMPTABLE : VERB_RECLAIMABLE;

    if (!asked->task || !candidates->count || !respondent(self, verb, asked->task))
        return false;

    struct response response = consult(
        self, (struct extender_question){verb, asked->task, .node = candidates->items[0]->at.node,
                                         .candidates = candidates});
    for (uint32_t i = 0; i < candidates->count; i++)
        allowed[i] = names_victim(&response.answer, candidates->items[i]);
    if (doc_count(&response.answer) < candidates->count)
        ask_again_soon(self->cycle);
    return response.objection || doc_is(&response.answer, DOC_LIST);
}

/* It sees each claimant whole, and is told of the trial evictions of a search that fails. */
static bool extender_tells_claimants_apart(struct instance *self)
{
    return offers(self, VERB_PREEMPTABLE) || offers(self, VERB_RECLAIMABLE) ||
           offers(self, VERB_ALLOCATE) || offers(self, VERB_DEALLOCATE);
}

static bool extender_placed(struct instance *self, const struct task *task, const struct node *node)
{
    struct response response =
        consult(self, (struct extender_question){VERB_ALLOCATE, task, .node = node});
    /* It has no say in backfill, or when an eviction is undone. */
    bool has_say = task->at.status == TASK_PIPELINED ||
                   (task->at.status == TASK_ALLOCATED && !task->pod.shape->best_effort);

    if (!response.objection || !has_say)
        return true;
    ask_again_soon(self->cycle);
    return false;
}

static void extender_removed(struct instance *self, const struct task *task,
                             const struct node *node)
{
    consult(self, (struct extender_question){VERB_DEALLOCATE, task, .node = node});
}

/* Nodes. */

static bool extender_filters(struct instance *self, const struct task *task)
{
    return respondent(self, VERB_PREDICATE, task);
}

static void extender_filter_ahead(struct instance *self, const struct task *task,
                                  const struct node_list *nodes)
{
    struct session *session = respondent(self, VERB_PREDICATE, task);

    if (session)
        session_ask_ahead(session, task, nodes);
}

static const struct complaint *extender_filter(struct instance *self, const struct task *task,
                                               const struct node *node)
{
    struct response response =
        consult(self, (struct extender_question){VERB_PREDICATE, task, .node = node});
    int64_t code = doc_integer(doc_get(&response.answer, "code"), 0);
    struct complaint complaint = {COMPLAINT_ERROR, EXTENDER_NAME, response.objection};

    if (!response.objection)
        return NULL;
    if (code == PREDICATE_CODE_UNSCHEDULABLE)
        complaint.grade = COMPLAINT_RESOLVABLE;
    if (code == PREDICATE_CODE_UNRESOLVABLE)
        complaint.grade = COMPLAINT_UNRESOLVABLE;
    ask_again_soon(self->cycle);

    const struct complaint **last = &((struct extender *)self->state)->last_complaint;
    if (!*last || (*last)->grade != complaint.grade || !text_equal((*last)->text, complaint.text))
        *last = arena_copy(self->cycle->arena, &complaint, sizeof(complaint));
    return *last;
}

static bool extender_scores(struct instance *self, const struct task *task)
{
    return respondent(self, VERB_PRIORITIZE, task);
}

static bool extender_score(struct instance *self, const struct task *task,
                           const struct candidates *group, struct scores scores)
{
    struct response response =
        consult(self, (struct extender_question){VERB_PRIORITIZE, task, .nodes = &group->nodes});
    const struct doc *given = &response.answer;

    for (uint32_t i = 0; doc_is(given, DOC_LIST) && i < MINIMUM(given->count, group->nodes.count);
         i++)
        scores.batch[i] += doc_real(&given->items[i], 0);
    if (response.objection)
        ask_again_soon(self->cycle);
    return !response.objection;
}

const struct plugin extender_plugin = {
    .name = EXTENDER_NAME,
    .minds_each_group = true,
    .asks_outside = true,
    .arguments = ARGUMENTS,
    .check = extender_check,
    .configure = extender_configure,
    .open = extender_open,
    .close = extender_close,
    .enqueueable = extender_enqueueable,
    .enqueued = extender_enqueued,
    .job_ready = extender_job_ready,
    .overused = extender_overused,
    .victims = extender_victims,
    .tells_claimants_apart = extender_tells_claimants_apart,
    .placed = extender_placed,
    .removed = extender_removed,
    .filters = extender_filters,
    .filter_ahead = extender_filter_ahead,
    .filter = extender_filter,
    .scores = extender_scores,
    .score = extender_score,
};
