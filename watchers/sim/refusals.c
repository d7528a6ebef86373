/* refusals.c - the objects that an API server would not store. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/kept.h"
#include "watchers/sim/admission.h"
#include "watchers/sim/amounts.h"
#include "watchers/sim/fields.h"

struct admission_check {
    bool stored;
    uint32_t *line;
    struct error *error;
};

/* Points at a value, and yields the error to be set. */
static struct error *at(const struct admission_check *check, const struct doc *value)
{
    if (value && value->line)
        *check->line = value->line;
    return check->error;
}

static bool check_type(const struct admission_check *check, const struct doc *object,
                       const char *path, enum doc_type type)
{
    const struct doc *value = doc_path(object, path);

    if (!value || value->type == type)
        return true;
    return error_set(at(check, value), ERROR_INPUT, "%s must be %s, not %s", path,
                     doc_type_name(type), doc_type_name(value->type));
}

static bool check_count(const struct admission_check *check, const struct doc *object,
                        const char *path)
{
    int64_t count = field_integer(object, path, 0);

    if (!check_type(check, object, path, DOC_INTEGER))
        return false;
    if (count < 0 || count > SIM_REPLICA_LIMIT)
        return error_set(at(check, doc_path(object, path)), ERROR_INPUT,
                         "%s must be between 0 and %d", path, SIM_REPLICA_LIMIT);
    return true;
}

static bool check_amounts(const struct admission_check *check, const struct doc *amounts)
{
    DOC_EACH_MEMBER (member, amounts) {
        struct quantity quantity;

        if (!doc_quantity(&member->value, &quantity))
            return error_set(at(check, &member->value), ERROR_INPUT,
                             "the amount of %s is not a quantity", member->key);
        if (quantity.milli < 0 && !check->stored)
            return error_set(at(check, &member->value), ERROR_INPUT, "the amount of %s is negative",
                             member->key);
    }
    return true;
}

static bool is_extended(const char *resource)
{
    return strchr(resource, '/') && !strstr(resource, "kubernetes.io/");
}

static bool check_request(const struct admission_check *check, const struct doc_member *request,
                          const struct demand *limit)
{
    int128 milli = amount_milli(&request->value);
    const char *fault = NULL;

    if (limit && milli > limit->quantity.milli)
        fault = "is above its limit";
    else if (is_extended(request->key) && !limit)
        fault = "needs a limit, as every extended resource does";
    else if (limit && is_extended(request->key) && milli != limit->quantity.milli)
        fault = "must equal its limit, as for every extended resource";
    return !fault || error_set(at(check, &request->value), ERROR_INPUT, "the request for %s %s",
                               request->key, fault);
}

static bool check_requests(const struct admission_check *check, const struct doc *requests,
                           const struct doc *limits)
{
    struct arena arena = {0};
    struct demand_sums given = {0};
    bool valid = true;

    DOC_EACH_MEMBER (limit, limits)
        if (limit->value.type != DOC_NULL)
            *demand_sums_open(&arena, &given, limit->key) = amount_milli(&limit->value);
    DOC_EACH_MEMBER (request, requests)
        valid =
            valid && check_request(check, request, demand_sums_find(&arena, &given, request->key));
    arena_deinit(&arena);
    return valid;
}

static bool check_resources(const struct admission_check *check, const struct doc *resources)
{
    const struct doc *requests = doc_get(resources, "requests");
    const struct doc *limits = doc_get(resources, "limits");

    if (!check_amounts(check, requests) || !check_amounts(check, limits))
        return false;
    if (!check_requests(check, requests, limits))
        return false;
    DOC_EACH_MEMBER (limit, limits)
        if (is_extended(limit->key) && amount_milli(&limit->value) % 1000)
            return error_set(at(check, &limit->value), ERROR_INPUT,
                             "the amount of %s must be a whole number", limit->key);
    return true;
}

static bool check_containers(const struct admission_check *check, const struct doc *containers)
{
    DOC_EACH_ITEM (container, containers)
        if (!check_resources(check, doc_get(container, "resources")))
            return error_wrap(check->error, "container %s", field_text(container, "name"));
    return true;
}

static bool check_run_for(const struct admission_check *check, const struct doc *object)
{
    const struct doc *value = doc_get(doc_path(object, "metadata.annotations"), RUN_FOR_ANNOTATION);
    int64_t duration_ms;

    if (!value || (duration_parse(doc_text(value), &duration_ms) && duration_ms >= 0))
        return true;
    return error_set(at(check, value), ERROR_INPUT,
                     RUN_FOR_ANNOTATION " must be a duration such as 90s");
}

static bool check_pod(const struct admission_check *check, const struct doc *pod)
{
    const struct doc *spec = doc_get(pod, "spec");

    if (check->stored)
        return true;
    if (!doc_count(doc_get(spec, "containers")))
        return error_set(at(check, spec), ERROR_INPUT, "spec.containers is missing");
    return check_type(check, pod, "spec.terminationGracePeriodSeconds", DOC_INTEGER) &&
           check_containers(check, doc_get(spec, "containers")) &&
           check_containers(check, doc_get(spec, "initContainers")) &&
           check_resources(check, doc_get(spec, "resources")) &&
           check_amounts(check, doc_get(spec, "overhead"));
}

static bool check_template(const struct admission_check *check, const struct doc *holder)
{
    const struct doc *template = doc_get(holder, "template");

    if (!doc_is(template, DOC_MAP))
        return check->stored ||
               error_set(at(check, holder), ERROR_INPUT, "the pod template is missing");
    if (!check_run_for(check, template) ||
        !(check->stored || kept_check(KIND_POD, template, check->line, check->error)) ||
        !check_pod(check, template))
        return error_wrap(check->error, "template");
    return true;
}

static bool check_volcano_job(const struct admission_check *check, const struct doc *job)
{
    if (!check_type(check, job, "spec.tasks", DOC_LIST) ||
        !check_type(check, job, "spec.queue", DOC_STRING) ||
        !check_count(check, job, "spec.minAvailable") ||
        !check_count(check, job, "spec.minSuccess") || !check_count(check, job, "spec.maxRetry"))
        return false;
    DOC_EACH_ITEM (task, doc_path(job, "spec.tasks"))
        if (!check_type(check, task, "name", DOC_STRING) || !check_count(check, task, "replicas") ||
            !check_count(check, task, "minAvailable") ||
            !check_count(check, task, "partitionPolicy.partitionSize") ||
            !check_count(check, task, "partitionPolicy.minPartitions") ||
            !check_template(check, task))
            return error_wrap(check->error, "task %s", field_text(task, "name"));
    return true;
}

static bool check_metadata(const struct admission_check *check, const struct doc *object)
{
    static const char *const texts[] = {"metadata.name", "metadata.generateName",
                                        "metadata.namespace", "metadata.uid"};
    static const char *const times[] = {"metadata.creationTimestamp", "metadata.deletionTimestamp"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const struct doc *text = doc_path(object, texts[i]);

        if (text && text->type != DOC_STRING)
            return check_type(check, object, texts[i], DOC_STRING);
        if (strchr(doc_text(text), '/') && !text_equal(texts[i], "metadata.uid"))
            return error_set(at(check, text), ERROR_INPUT, "%s may not contain a slash", texts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const struct doc *time = doc_path(object, times[i]);

        if (time && doc_time_ms(time, TIME_NEVER) == TIME_NEVER)
            return error_set(at(check, time), ERROR_INPUT, "%s is not an RFC 3339 time", times[i]);
    }
    if (!*field_text(object, "metadata.name") && !*field_text(object, "metadata.generateName"))
        return error_set(at(check, object), ERROR_INPUT, "metadata.name is missing");
    return check_run_for(check, object);
}

bool admission_check(unsigned kind, const struct doc *object, uint32_t *line, struct error *error)
{
    struct admission_check check = {doc_path(object, "metadata.creationTimestamp"), line, error};

    if (!check_metadata(&check, object) ||
        (kind < KIND_COUNT && !kept_check(kind, object, line, error)))
        return false;
    switch (kind) {
    case KIND_POD:
        return check_pod(&check, object);
    case KIND_NODE:
        return check_amounts(&check, doc_path(object, "status.capacity")) &&
               check_amounts(&check, doc_path(object, "status.allocatable"));
    case SIM_KIND_RUNTIME_CLASS:
        return check_amounts(&check, doc_path(object, "overhead.podFixed"));
    case SIM_KIND_VOLCANO_JOB:
        return check_volcano_job(&check, object);
    case SIM_KIND_JOB:
        return check_count(&check, object, "spec.parallelism") &&
               check_count(&check, object, "spec.completions") &&
               check_template(&check, doc_get(object, "spec"));
    case SIM_KIND_DEPLOYMENT:
        return check_count(&check, object, "spec.replicas") &&
               check_template(&check, doc_get(object, "spec"));
    default:
        return true;
    }
}
