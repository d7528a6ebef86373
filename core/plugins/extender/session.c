#include "core/plugins/extender/session.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/cycle/trial.h"
#include "core/extender_client.h"
#include "core/plugins/extender/reply.h"

enum {
    /* An extender that hangs would cost a timeout for each pod and node, and the cycle would never
     * end. After this many in a row, the verb's remaining calls fail without being sent. */
    LATE_LIMIT = 16,
    /* That is looked at between rounds. */
    ROUND_CALLS = 64,
};

struct call {
    struct extender_question question;
    struct text_list choices;
    struct transcript_line *line;
    struct doc answer;
};

struct round {
    struct session *session;
    struct call *calls;
    uint32_t count;
};

void session_init(struct session *session, struct cycle *cycle, const struct endpoint *endpoint,
                  const struct session *earlier)
{
    struct exchange *exchange =
        earlier ? earlier->exchange : ARENA_NEW(cycle->arena, struct exchange);

    if (!exchange->sessions++) {
        exchange->source.cycle = cycle;
        transcript_init(&exchange->transcript, cycle->arena,
                        cycle->request->extender_client ? NULL : cycle->request->answers);
    }
    *session = (struct session){
        cycle, endpoint, .exchange = exchange,
        .given_up = answer_of_failure(cycle->arena, "too many calls in a row were late", true)};
}

void session_deinit(struct session *session)
{
    struct exchange *exchange = session->exchange;

    if (--exchange->sessions)
        return;
    session->cycle->verdict.answers = transcript_doc(&exchange->transcript);
    transcript_deinit(&exchange->transcript);
    request_source_deinit(&exchange->source);
    buffer_deinit(&exchange->heading);
}

/* Naming a question. */

static const char *subject_uid(const struct extender_question *question)
{
    if (question->task)
        return task_uid(question->task);
    if (question->job)
        return question->job->stored->object.uid;
    return question->queue ? question->queue->stored->object.uid : "";
}

static struct text_list list_choices(struct arena *arena, const struct extender_question *question)
{
    struct text_list choices = {0};

    for (uint32_t i = 0; question->nodes && i < question->nodes->count; i++)
        ARENA_PUSH(arena, &choices, question->nodes->items[i]->name);
    for (uint32_t i = 0; question->candidates && i < question->candidates->count; i++)
        ARENA_PUSH(arena, &choices, task_uid(question->candidates->items[i]));
    return choices;
}

/* With other choices it is another question, which a what-if must not take as answered. */
static const char *node_key(struct arena *arena, const struct call *call)
{
    const char *node = call->question.node ? call->question.node->name : "";
    uint64_t digest = 0;

    if (!call->choices.count)
        return node;
    ARRAY_EACH (choice, &call->choices)
        digest += digest_of((struct bytes){*choice, strlen(*choice)}, "choice");
    return arena_printf(arena, "%s#%016" PRIx64, node, digest);
}

static bool may_ask(const struct session *session, enum verb verb)
{
    return session->late_in_a_row[verb] < LATE_LIMIT && !session->cycle->onlooking;
}

/* It has no line if it may not be asked and never was. */
static struct call prepare_call(struct session *session, const struct extender_question *question)
{
    struct exchange *exchange = session->exchange;
    struct arena *arena = session->cycle->arena;
    struct call call = {*question, .choices = list_choices(arena, question)};

    buffer_clear(&exchange->heading);
    buffer_append_text(&exchange->heading, session->endpoint->headings[question->verb]);
    buffer_append_text(&exchange->heading, subject_uid(question));

    const char *heading = buffer_text(&exchange->heading);
    const char *node = node_key(arena, &call);
    call.line = may_ask(session, question->verb)
                    ? transcript_line(&exchange->transcript, heading, node)
                    : transcript_find(&exchange->transcript, heading, node);
    return call;
}

/* A question stays answered until a task moves. A notice is sent for every move, an undoing too,
 * but only once, however many policies name the extender. */
static struct moment_asked moment_of(const struct cycle *cycle, enum verb verb)
{
    if (verb == VERB_ALLOCATE || verb == VERB_DEALLOCATE)
        return (struct moment_asked){cycle->last_step_serial, trial_mark(cycle)};
    return (struct moment_asked){trial_state_at(cycle, trial_mark(cycle)), 0};
}

static bool is_answered(const struct session *session, const struct call *call)
{
    struct moment_asked now = moment_of(session->cycle, call->question.verb);
    const struct transcript_line *line = call->line;

    return line->answers.count && line->moment.serial == now.serial &&
           line->moment.depth == now.depth;
}

/* Getting answers. */

static struct doc build_request(void *context, uint32_t index, struct arena *arena)
{
    const struct round *round = context;

    return request_body(&round->session->exchange->source, &round->calls[index].question, arena);
}

static void take_reply(void *context, uint32_t index, const struct extender_reply *reply)
{
    const struct round *round = context;
    struct arena *arena = round->session->cycle->arena;
    struct call *call = &round->calls[index];

    call->answer = reply->failure
                       ? answer_of_failure(arena, reply->failure, reply->timed_out)
                       : answer_of_reply(arena, call->question.verb, &reply->body, &call->choices);
}

static void send_calls(struct round *round, enum verb verb)
{
    const struct extender_client *extender_client = round->session->cycle->request->extender_client;
    const struct endpoint *endpoint = round->session->endpoint;
    const struct extender_calls calls = {
        .policy = endpoint->policy,
        .url_prefix = endpoint->url_prefix,
        .path = endpoint->paths[verb],
        .timeout_ms = endpoint->timeout_ms,
        .reads_body = verb != VERB_OPEN && verb != VERB_CLOSE,
        .count = round->count,
        .request = build_request,
        .take_reply = take_reply,
        .context = round,
    };

    extender_client->ask(extender_client->context, &calls);
}

static struct doc recall_answer(const struct cycle *cycle, const struct transcript_line *line)
{
    const struct doc *recorded = transcript_next_recorded(line);

    if (recorded)
        return *recorded;
    if (cycle->request->unanswered)
        ++*cycle->request->unanswered;
    return answer_of_failure(cycle->arena, "no answer is on record", false);
}

/* Answers are noted in the order of the questions, whatever order they came in. */
static void play_round(struct round *round, enum verb verb)
{
    struct session *session = round->session;
    const struct cycle *cycle = session->cycle;

    if (cycle->request->extender_client)
        send_calls(round, verb);
    for (struct call *call = round->calls; call < round->calls + round->count; call++) {
        if (!cycle->request->extender_client)
            call->answer = recall_answer(cycle, call->line);
        transcript_add(&session->exchange->transcript, call->line, call->answer,
                       moment_of(cycle, verb));
        session->late_in_a_row[verb] =
            answer_is_late(&call->answer) ? session->late_in_a_row[verb] + 1 : 0;
    }
}

struct doc session_ask(struct session *session, const struct extender_question *question)
{
    struct call call = prepare_call(session, question);
    const struct transcript_line *line = call.line;

    if (line && line->answers.count && (session->cycle->onlooking || is_answered(session, &call)))
        return line->answers.items[line->answers.count - 1];
    if (may_ask(session, question->verb))
        play_round(&(struct round){session, &call, 1}, question->verb);
    else if (session->late_in_a_row[question->verb] >= LATE_LIMIT)
        return session->given_up;
    return call.answer;
}

void session_ask_ahead(struct session *session, const struct task *task,
                       const struct node_list *nodes)
{
    struct call calls[ROUND_CALLS];

    for (uint32_t next = 0; next < nodes->count && may_ask(session, VERB_PREDICATE);) {
        struct round round = {session, calls, 0};

        while (next < nodes->count && round.count < ROUND_CALLS) {
            calls[round.count] =
                prepare_call(session, &(struct extender_question){VERB_PREDICATE, task,
                                                                  .node = nodes->items[next++]});
            if (!is_answered(session, &calls[round.count]))
                round.count++;
        }
        if (round.count)
            play_round(&round, VERB_PREDICATE);
    }
}

/* An extender that is down fails alike for every pod and node, so the sentence is shared. */
const char *session_describe_failure(struct session *session, enum verb verb, const char *failure)
{
    struct arena *arena = session->cycle->arena;
    const char *path = session->endpoint->paths[verb];
    const char *last = session->last_failures[verb].failure;

    if (!last || !text_equal(last, failure)) {
        session->last_failures[verb].failure = failure;
        session->last_failures[verb].sentence =
            arena_printf(arena, "failed %s with extender at URL %s, %s", path,
                         extender_url(arena, session->endpoint->url_prefix, path), failure);
    }
    return session->last_failures[verb].sentence;
}
