/* pod.c - what a pod's document says about it. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/model/model.h"

static const char *intern_if_set(struct interner *interner, const struct doc *text)
{
    return *doc_text(text) ? intern_text(interner, doc_text(text)) : NULL;
}

static enum task_status status_of(const struct pod *pod, const char *phase)
{
    bool running = text_equal(phase, "Running");

    if (running || text_equal(phase, "Pending")) {
        if (pod->terminating)
            return TASK_RELEASING;
        return running ? TASK_RUNNING : (pod->node_name ? TASK_BOUND : TASK_PENDING);
    }
    if (text_equal(phase, "Succeeded"))
        return TASK_SUCCEEDED;
    return text_equal(phase, "Failed") ? TASK_FAILED : TASK_UNKNOWN;
}

/* JOB-TASK-INDEX */
static int64_t index_of(const char *name)
{
    const char *last = strrchr(name, '-');
    int64_t index;

    return last && strchr(name, '-') != last && text_to_integer(last + 1, &index) ? index : -1;
}

static int32_t priority_of(const struct doc *annotations, const struct doc *spec)
{
    int64_t priority;

    if (text_to_integer(doc_text(doc_get(annotations, "volcano.sh/task-priority")), &priority) &&
        priority == (int32_t)priority)
        return (int32_t)priority;
    return doc_int32(doc_get(spec, "priority"), 1);
}

static bool is_true(const struct doc *text)
{
    bool value;

    return text_to_boolean(doc_text(text), &value) && value;
}

static bool is_revocable(const struct doc *annotations)
{
    const struct doc *zone = doc_get(annotations, "volcano.sh/revocable-zone");

    return zone ? text_equal(doc_text(zone), "*")
                : is_true(doc_get(annotations, "volcano.sh/preemptable"));
}

static bool is_critical(const char *namespace, const struct doc *spec)
{
    const char *class = doc_text(doc_get(spec, "priorityClassName"));

    return text_equal(namespace, "kube-system") || text_equal(class, "system-cluster-critical") ||
           text_equal(class, "system-node-critical");
}

static int64_t cooling_until_ms(const struct doc *metadata, const struct doc *status)
{
    static const char key[] = "volcano.sh/cooldown-time";
    const struct doc *text = doc_get(doc_get(metadata, "labels"), key);
    const struct doc *scheduled = doc_find(doc_get(status, "conditions"), "type", "PodScheduled");
    int64_t cooldown_ms;

    if (!text)
        text = doc_get(doc_get(metadata, "annotations"), key);
    if (!text || !scheduled || !text_equal(doc_text(doc_get(status, "phase")), "Running") ||
        !duration_parse(doc_text(text), &cooldown_ms))
        return 0;
    return doc_time_ms(doc_get(scheduled, "lastTransitionTime"), 0) + cooldown_ms;
}

static int64_t run_limit_ms(const struct doc *annotations, const struct doc *spec)
{
    int64_t deadline_ms = SECOND_MS * doc_int32(doc_get(spec, "activeDeadlineSeconds"), 0);
    int64_t limit_ms;

    if (duration_parse(doc_text(doc_get(annotations, MAX_RUNTIME_ANNOTATION)), &limit_ms) &&
        limit_ms > 0 && (deadline_ms <= 0 || limit_ms < deadline_ms))
        return limit_ms;
    return MAXIMUM(deadline_ms, 0);
}

static const char *role_of(const struct doc *metadata)
{
    static const char key[] = "volcano.sh/task-spec";
    const char *role = doc_text(doc_get(doc_get(metadata, "annotations"), key));

    return *role ? role : doc_text(doc_get(doc_get(metadata, "labels"), key));
}

static void read_controller(struct interner *interner, struct pod *pod, const struct doc *metadata)
{
    DOC_EACH_ITEM (owner, doc_get(metadata, "ownerReferences")) {
        enum kind kind = kind_named(doc_text(doc_get(owner, "kind")));

        if (doc_boolean(doc_get(owner, "controller"), false) &&
            kind_is_spreading_controller(kind) &&
            text_equal(doc_text(doc_get(owner, "apiVersion")), kind_info(kind)->api_version)) {
            pod->controller = intern_if_set(interner, doc_get(owner, "name"));
            pod->controller_kind = kind;
        }
    }
}

struct pod pod_read(struct stored *stored, const struct doc *doc,
                    const struct pod_template *template)
{
    struct interner *interner = &stored->interner;
    const struct doc *metadata = doc_get(doc, "metadata");
    const struct doc *annotations = doc_get(metadata, "annotations");
    const struct doc *spec = doc_get(doc, "spec");
    const struct doc *status = doc_get(doc, "status");
    const struct doc *gates = doc_get(spec, "schedulingGates");
    const struct doc *disruption =
        doc_find(doc_get(status, "conditions"), "type", "DisruptionTarget");
    struct pod pod = {
        .shape = template->shape,
        .labels = labels_intern(interner, doc_get(metadata, "labels")),
        .inter_pod = template->inter_pod,
        .mounts = mounts_read(interner, stored->object.name, spec),
        .claims = claim_uses_read(interner, doc),
        .namespace = template->namespace,
        .role = intern_text(interner, role_of(metadata)),
        .node_name = intern_if_set(interner, doc_get(spec, "nodeName")),
        .nominated = intern_if_set(interner, doc_get(status, "nominatedNodeName")),
        .gang = intern_if_set(interner, doc_get(annotations, DECISION_ANNOTATION)),
        .created_ms = doc_time_ms(doc_get(metadata, "creationTimestamp"), 0),
        .started_ms = doc_time_ms(doc_get(status, "startTime"), TIME_NEVER),
        .run_limit_ms = run_limit_ms(annotations, spec),
        .deleted_ms = doc_time_ms(doc_get(metadata, "deletionTimestamp"), TIME_NEVER),
        .grace_ms = doc_int32(doc_get(spec, "terminationGracePeriodSeconds"), 30) * SECOND_MS,
        .cooling_until_ms = cooling_until_ms(metadata, status),
        .index = index_of(stored->object.name),
        .priority = priority_of(annotations, spec),
        .spec_priority = doc_int32(doc_get(spec, "priority"), 0),
        .preemptable = true,
        .revocable = is_revocable(annotations),
        .never_preempts = text_equal(doc_text(doc_get(spec, "preemptionPolicy")), "Never"),
        .critical = is_critical(stored->object.namespace, spec),
        .terminating = doc_get(metadata, "deletionTimestamp"),
        .gated = doc_count(gates) > 0,
        .queue_gated = doc_count(gates) == 1 && doc_find(gates, "name", QUEUE_GATE),
        .wants_queue_gate = text_equal(doc_text(doc_get(annotations, QUEUE_GATE)), "true"),
    };

    read_controller(interner, &pod, metadata);
    read_preemptable(metadata, &pod.preemptable);
    pod.status = status_of(&pod, doc_text(doc_get(status, "phase")));
    pod.disrupted = pod.terminating &&
                    text_equal(doc_text(doc_get(disruption, "reason")), "PreemptionByScheduler");
    return pod;
}
