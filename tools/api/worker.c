/* The API server has let the caller through. The worker still asks it what the caller may do: any
 * proxy that it trusts can reach us too, and only rights on the whole cluster lift the tenant's
 * view. So the order is: limits, rights, journals, the command's own answer, the view. */
#include "tools/api/worker.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/api/client.h"
#include "tools/api/questions.h"
#include "tools/api/remote.h"
#include "tools/api/replicas.h"
#include "tools/api/web.h"
#include "tools/cli/catalog.h"
#include "watchers/system/log.h"

#define ANSWER_LIMIT_BYTES ((rlim_t)64 << 20)
#define REVIEW_TIMEOUT_MS (10 * SECOND_MS)
#define NICENESS 10
#define IO_PRIORITY_OF_PROCESS 1
#define IO_PRIORITY_LOWEST (2 << 13 | 7) /* Of the class best-effort. */

/* A sanitizer reserves terabytes for itself, so memory cannot be limited under one. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#endif
#endif
#ifndef SANITIZED
#define SANITIZED 0
#endif

struct worker {
    struct arena arena;
    const char *question;
    struct text_list flags; /* The command's. */
    struct text_list operands;
    int64_t timeout_ms;
    int64_t memory_bytes;
    struct text_list journals;
    struct replica_access replicas;
    bool through_api;     /* In place of reading journals. */
    struct remote remote; /* The namespace asked about, and the API server. */
    const char *review;   /* The caller, as the spec of a SubjectAccessReview. NULL: the owner. */
    bool is_tenant;
};

static const struct flag worker_flags[] = {
    {"question", FLAG_TEXT(struct worker, question), .required = true},
    {"flag", FLAG_REPEATED(struct worker, flags)},
    {"timeout", FLAG_DURATION(struct worker, timeout_ms)},
    {"memory", FLAG_SIZE(struct worker, memory_bytes)},
    {"journal", FLAG_REPEATED(struct worker, journals)},
    {"replica", FLAG_REPEATED(struct worker, replicas.addresses)},
    {"tls-cert-file", FLAG_TEXT(struct worker, replicas.certificate_file)},
    {"tls-private-key-file", FLAG_TEXT(struct worker, replicas.key_file)},
    {"ca-cert-file", FLAG_TEXT(struct worker, replicas.authority_file)},
    {"server-name", FLAG_TEXT(struct worker, replicas.server_name)},
    {"through-api", FLAG_BOOLEAN(struct worker, through_api)},
    {"kubeconfig", FLAG_TEXT(struct worker, remote.kubeconfig)},
    {"context", FLAG_TEXT(struct worker, remote.context)},
    {"namespace", FLAG_TEXT(struct worker, remote.namespace)},
    {"all-namespaces", FLAG_BOOLEAN(struct worker, remote.all_namespaces)},
    {"review", FLAG_TEXT(struct worker, review)},
};

static bool set_limit(unsigned resource, rlim_t limit)
{
    struct rlimit now;

    return !getrlimit(resource, &now) &&
           !setrlimit(resource, &(struct rlimit){MINIMUM(limit, now.rlim_max), now.rlim_max});
}

/* RLIMIT_DATA leaves out the journal's mapping, which is the page cache's. */
static bool limit_self(const struct worker *worker)
{
    const struct itimerval timer = {
        .it_value = {worker->timeout_ms / SECOND_MS, worker->timeout_ms % SECOND_MS * 1000}};

    signal(SIGALRM, SIG_DFL);
    setpriority(PRIO_PROCESS, 0, NICENESS);
    syscall(SYS_ioprio_set, IO_PRIORITY_OF_PROCESS, 0, IO_PRIORITY_LOWEST);
    return !setitimer(ITIMER_REAL, &timer, NULL) && set_limit(RLIMIT_CORE, 0) &&
           (!worker->memory_bytes ||
            (set_limit(RLIMIT_FSIZE, ANSWER_LIMIT_BYTES) &&
             (SANITIZED || set_limit(RLIMIT_DATA, (rlim_t)worker->memory_bytes))));
}

/* Rights. */

static bool review_access(struct worker *worker, struct blocking_client *client,
                          const char *namespace, bool *allowed, struct error *error)
{
    struct arena *arena = &worker->arena;
    struct doc review = DOC_EMPTY_MAP, attributes = DOC_EMPTY_MAP, spec, reply;

    if (!json_parse(arena, "the caller", (struct bytes){worker->review, strlen(worker->review)},
                    &spec, error))
        return false;
    doc_add(arena, &attributes, "group", doc_of_text(API_GROUP));
    doc_add(arena, &attributes, "version", doc_of_text(API_VERSION));
    doc_add(arena, &attributes, "resource", doc_of_text(API_RESOURCE));
    doc_add(arena, &attributes, "verb", doc_of_text("get"));
    doc_add(arena, &attributes, "name", doc_of_text(worker->question));
    doc_add(arena, &attributes, "namespace", doc_of_text(namespace));
    doc_add(arena, &spec, "resourceAttributes", attributes);
    doc_add(arena, &review, "apiVersion", doc_of_text("authorization.k8s.io/v1"));
    doc_add(arena, &review, "kind", doc_of_text("SubjectAccessReview"));
    doc_add(arena, &review, "spec", spec);
    if (!client_call_api(client, "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review,
                         REVIEW_TIMEOUT_MS, arena, &reply, error))
        return error_wrap(error, "cannot check the caller's rights");
    *allowed = doc_boolean(doc_path(&reply, "status.allowed"), false);
    return true;
}

static bool check_rights(struct worker *worker, bool *allowed, struct error *error)
{
    const char *namespace = worker->remote.namespace;
    struct blocking_client client;

    client_init(&client);

    bool ok =
        client_log_in(&client, &(struct kubeconfig_request){.path = worker->remote.kubeconfig},
                      error) &&
        review_access(worker, &client, "", allowed, error);

    worker->is_tenant = !*allowed;
    if (ok && !*allowed && namespace)
        ok = review_access(worker, &client, namespace, allowed, error);
    client_deinit(&client);
    return ok;
}

/* The answer. */

static bool run_command(struct worker *worker, const struct text_list *journals, struct doc *answer,
                        struct error *error)
{
    const struct command *command = catalog_find(worker->question);
    struct arena *arena = &worker->arena;
    struct text_list words = {0};

    ARRAY_EACH (journal, journals)
        ARENA_PUSH(arena, &words, arena_printf(arena, "--journal=%s", *journal));
    if (worker->remote.namespace && !worker->through_api)
        ARENA_PUSH(arena, &words, arena_printf(arena, "--namespace=%s", worker->remote.namespace));
    if (text_equal(command->name, "report")) /* It is required, but only for printing. */
        ARENA_PUSH(arena, &words, "--out=-");
    if (worker->review)
        api_question_bound(api_question_find(worker->question), arena, &words);
    ARRAY_EACH (flag, &worker->flags)
        ARENA_PUSH(arena, &words, *flag);
    ARENA_PUSH(arena, &words, "--");
    ARRAY_EACH (operand, &worker->operands)
        ARENA_PUSH(arena, &words, *operand);
    return command_answer(command, &words, worker->through_api ? &worker->remote : NULL, arena,
                          answer, error);
}

/* A replica that is lost halfway looks like damage, so the question is asked again without it. */
static bool answer_from_replicas(struct worker *worker, struct doc *answer, struct error *error)
{
    struct replicas *replicas;
    struct text_list journals;
    bool ok;

    if (!replicas_open(&worker->replicas, &replicas, error))
        return false;
    do {
        journals = replicas_journals(replicas, &worker->arena);
        ok = journals.count ? run_command(worker, &journals, answer, error)
                            : error_set(error, ERROR_IO, "no replica's journal is within reach");
    } while (replicas_journals(replicas, &worker->arena).count < journals.count);
    if (ok && replicas_unreachable(replicas))
        doc_put(&worker->arena, answer, "unreachable_journals",
                doc_of_integer(replicas_unreachable(replicas)));
    replicas_close(replicas);
    return ok;
}

/* An error may name anything, so a tenant gets only its kind. */
static struct doc status_of(struct worker *worker, const struct error *error)
{
    unsigned status = MHD_HTTP_SERVICE_UNAVAILABLE;
    const char *words = "the question cannot be answered now; the log of \"tephra serve\" says why";

    if (error->kind == ERROR_USAGE) {
        status = MHD_HTTP_BAD_REQUEST;
        words = "the question is malformed, or about another namespace; ask for KIND/NAME, such as "
                "job/train, and give either a moment or a range";
    } else if (error->kind == ERROR_NOT_FOUND) {
        status = MHD_HTTP_NOT_FOUND;
        words = arena_printf(&worker->arena,
                             "the history has no such thing in namespace %s, or not at that time",
                             worker->is_tenant ? worker->remote.namespace : "");
    } else if (error->kind == ERROR_PRUNED) {
        status = MHD_HTTP_GONE;
        words = "that part of the history has been pruned";
    } else {
        log_warning("%s: %s", worker->question, error->message);
    }
    return web_status(&worker->arena, status, worker->is_tenant ? words : error->message);
}

/* Sets `result` to the answer, or else to a Status. */
static bool work(struct worker *worker, struct doc *result)
{
    const struct api_question *question = api_question_find(worker->question);
    bool allowed = !worker->review;
    struct doc answer = {0};
    struct error error;

    if (worker->review && !check_rights(worker, &allowed, &error)) {
        worker->is_tenant = true;
        error.kind = ERROR_IO;
        *result = status_of(worker, &error);
        return false;
    }
    if (allowed && !(worker->replicas.addresses.count
                         ? answer_from_replicas(worker, &answer, &error)
                         : run_command(worker, &worker->journals, &answer, &error))) {
        *result = status_of(worker, &error);
        return false;
    }
    *result = answer;
    if (allowed && (!worker->is_tenant || tenant_view(&worker->arena, question->view,
                                                      worker->remote.namespace, &answer, result)))
        return true;
    *result = web_status(&worker->arena, MHD_HTTP_FORBIDDEN,
                         allowed || !worker->remote.namespace
                             ? "this question is about the whole cluster, and needs a cluster role"
                             : "you may not ask about this namespace");
    return false;
}

enum worker_status worker_main(const struct text_list *words)
{
    static const struct flag_table table = FLAG_TABLE("Flags", worker_flags);
    enum worker_status status = WORKER_BROKEN;
    struct worker worker = {0};
    struct flag_binding binding = {&table, &worker};
    struct flag_result parsed;
    struct buffer json = {0};
    struct error error;
    struct doc result;

    if (!flags_parse(&worker.arena, &(struct flag_binding_list){&binding, 1, 1}, words, 0, &parsed,
                     &error) ||
        !api_question_find(worker.question) || !limit_self(&worker)) {
        log_error(WORKER_NAME " cannot start");
    } else {
        worker.operands = parsed.operands;
        status = work(&worker, &result) ? WORKER_ANSWERED : WORKER_REFUSED;
        json_write(&json, &result);
        if (fwrite(json.data, 1, json.size, stdout) != json.size || fflush(stdout))
            status = WORKER_BROKEN;
    }
    buffer_deinit(&json);
    arena_deinit(&worker.arena);
    return status;
}
