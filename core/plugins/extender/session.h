/* session.h - one extender in one cycle: it is asked through the extender client or, without one,
 * the recorded answers stand in for it. Either way the same transcript results. */
#ifndef TEPHRA_CORE_PLUGINS_EXTENDER_SESSION_H
#define TEPHRA_CORE_PLUGINS_EXTENDER_SESSION_H

#include "core/plugins/extender/request.h"
#include "core/plugins/extender/transcript.h"

/* One entry of a conf. */
struct endpoint {
    const char *policy;
    const char *url_prefix;
    const char *paths[VERB_COUNT];    /* NULL: the hook does not exist. */
    const char *headings[VERB_COUNT]; /* "VERB URL" */
    int64_t timeout_ms;
    bool ignorable;
    struct text_list managed_resources;
};

/* What all the extenders of a cycle share. */
struct exchange {
    struct transcript transcript;
    struct request_source source;
    struct buffer heading;
    uint32_t sessions;
};

struct session {
    struct cycle *cycle;
    const struct endpoint *endpoint;
    struct exchange *exchange;
    uint32_t late_in_a_row[VERB_COUNT];
    struct doc given_up; /* The answer to what is no longer sent. */
    struct {
        const char *failure;
        const char *sentence;
    } last_failures[VERB_COUNT];
};

/* `earlier` is any other open session of the cycle, or NULL if this is the first. */
void session_init(struct session *session, struct cycle *cycle, const struct endpoint *endpoint,
                  const struct session *earlier);
/* The last one puts the transcript into the verdict. */
void session_deinit(struct session *session);

/* The answer, in one of the forms of reply.h. It lasts for the cycle. */
struct doc session_ask(struct session *session, const struct extender_question *question);
/* A failure in Volcano's words, with the URL as it is recorded. It lasts for the cycle. */
const char *session_describe_failure(struct session *session, enum verb verb, const char *failure);
/* Asks the predicate of many nodes at once, so that session_ask() finds each answer waiting. */
void session_ask_ahead(struct session *session, const struct task *task,
                       const struct node_list *nodes);

#endif
