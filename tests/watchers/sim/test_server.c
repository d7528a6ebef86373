#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tests/watchers/sim/fixture.h"

static const struct doc *first_container(const char *pod)
{
    return doc_find(doc_path(object_of(KIND_POD, pod), "spec.containers"), "name", "c");
}

TEST(a_pod_gets_the_defaults_of_the_server)
{
    given_scenario(POD "p}\nspec: {hostNetwork: true, containers: [{name: c, ports: "
                       "[{containerPort: 80}], resources: {limits: {cpu: 2, a.b/gpu: 1}, "
                       "requests: {cpu: 1}}}]}");

    const struct doc *pod = object_of(KIND_POD, "p");
    ck_assert_str_eq(json_at(first_container("p"), "resources.requests"), "{'cpu':1,'a.b/gpu':1}");
    ck_assert_str_eq(json_at(first_container("p"), "ports"),
                     "[{'containerPort':80,'protocol':'TCP','hostPort':80}]");
    ck_assert_str_eq(field_text(pod, "spec.schedulerName"), "default-scheduler");
    ck_assert_str_eq(field_text(pod, "status.phase"), "Pending");
    ck_assert_str_eq(field_text(pod, "metadata.creationTimestamp"), "2026-01-01T00:00:00Z");
    ck_assert_uint_eq(doc_count(doc_path(pod, "spec.tolerations")), 2);
    ck_assert_str_eq(label_get(object_of(KIND_NAMESPACE, "default"), "kubernetes.io/metadata.name"),
                     "default");
}

TEST(a_pod_takes_its_priority_from_a_class_that_may_come_later_in_the_file)
{
    given_scenario(POD "named}\nspec: {priorityClassName: high, " ONE_CPU "}"                  /**/
                   POD "plain}\nspec: {" ONE_CPU "}"                                           /**/
                   POD "system}\nspec: {priorityClassName: system-node-critical, " ONE_CPU "}" /**/
                   PRIORITY_CLASS "high}\nvalue: 9\npreemptionPolicy: Never"                   /**/
                   PRIORITY_CLASS "usual}\nvalue: 3\nglobalDefault: true");

    ck_assert_str_eq(json_at(object_of(KIND_POD, "named"), "spec.priority"), "9");
    ck_assert_str_eq(field_text(object_of(KIND_POD, "named"), "spec.preemptionPolicy"), "Never");
    ck_assert_str_eq(json_at(object_of(KIND_POD, "plain"), "spec.priority"), "3");
    ck_assert_str_eq(json_at(object_of(KIND_POD, "system"), "spec.priority"), "2000001000");
}

TEST(pod_level_limits_runtime_classes_and_label_keys_are_folded_in)
{
    given_scenario(
        OBJECT("node.k8s.io/v1", "RuntimeClass")                                        /**/
        "kata}\noverhead: {podFixed: {cpu: 250m}}\nscheduling: {nodeSelector: {vm: a}}" /**/
        POD "p, labels: {rev: r1}}\nspec: {runtimeClassName: kata, " ONE_CPU
        ", resources: {limits: {cpu: 4, memory: 1Gi}}, topologySpreadConstraints: "
        "[{labelSelector: {}, matchLabelKeys: [rev, absent]}]}");

    const struct doc *spec = doc_get(object_of(KIND_POD, "p"), "spec");
    ck_assert_str_eq(json_at(spec, "resources.requests"), "{'cpu':'1','memory':'1Gi'}");
    ck_assert_str_eq(json_at(spec, "overhead"), "{'cpu':'250m'}");
    ck_assert_str_eq(json_at(spec, "nodeSelector"), "{'vm':'a'}");
    ck_assert_ptr_nonnull(strstr(json_at(spec, "topologySpreadConstraints"),
                                 "[{'key':'rev','operator':'In','values':['r1']}]"));
}

TEST(nodes_are_ready_and_queues_are_open_unless_they_say_otherwise)
{
    given_scenario(OBJECT("v1", "Node") "n1}\nstatus: {capacity: {cpu: 4}}" /**/
                   QUEUE "q, annotations: {volcano.sh/hierarchy: a/q, "
                                        "volcano.sh/hierarchy-weights: 2/3}}" /**/
                   QUEUE "shut}\nstatus: {state: Closed}");

    const struct doc *queue = object_of(KIND_QUEUE, "q");
    ck_assert_str_eq(json_at(object_of(KIND_NODE, "n1"), "status.allocatable"), "{'cpu':4}");
    ck_assert_ptr_nonnull(strstr(json_at(object_of(KIND_NODE, "n1"), "status.conditions"),
                                 "'type':'Ready','status':'True'"));
    ck_assert_str_eq(json_at(queue, "spec"), "{'weight':1,'reclaimable':true,"
                                             "'dequeueStrategy':'traverse','parent':'root'}");
    ck_assert_str_eq(field_text(queue, "status.state"), "Open");
    ck_assert_str_eq(annotation_get(queue, "volcano.sh/hierarchy-weights"), "1/2/3");
    ck_assert_str_eq(field_text(object_of(KIND_QUEUE, "shut"), "status.state"), "Closed");
    ck_assert_str_eq(json_at(object_of(KIND_QUEUE, "root"), "spec.reclaimable"), "false");
    ck_assert_ptr_nonnull(object_of(KIND_QUEUE, "default"));
}

#define WITH_RESOURCES(text) POD "p}\nspec:\n  containers:\n  - name: c\n    resources: " text

static const struct {
    const char *scenario;
    const char *message;
} REFUSED[] = {
    {WITH_RESOURCES("{requests: {cpu: -1}}"),
     "s.yaml:9: Pod p: container c: the amount of cpu is negative"},
    {WITH_RESOURCES("{requests: {cpu: 2}, limits: {cpu: 1}}"), "cpu is above its limit"},
    {WITH_RESOURCES("{requests: {a.b/gpu: 1}}"), "a.b/gpu needs a limit"},
    {WITH_RESOURCES("{limits: {a.b/gpu: 500m}}"), "a.b/gpu must be a whole number"},
    {WITH_RESOURCES("{requests: {memory: 4Gx}}"), "s.yaml:9: Pod p: spec.containers[0]"},
    {POD "p}\nspec: {priorityClassName: gold, " ONE_CPU "}",
     "s.yaml:3: Pod p: there is no PriorityClass gold"},
    {PRIORITY_CLASS "c}\nvalue: 1" POD "p}\nspec: {priorityClassName: c, priority: 2, " ONE_CPU "}",
     "spec.priority is 2, but PriorityClass c has 1"},
    {POD "p}\nspec: {runtimeClassName: r, " ONE_CPU "}", "there is no RuntimeClass r"},
    {POD "p}\nspec: {}", "spec.containers is missing"},
    {POD "p, namespace: a/b}", "metadata.namespace may not contain a slash"},
    {POD "''}", "metadata.name is missing"},
    {QUEUE "q, annotations: {tephra.sim/at: soon}}", "s.yaml:5: Queue q: tephra.sim/at must be"},
    {QUEUE "q, annotations: {tephra.sim/runfor: 1s}}", "tephra.sim/runfor is none of"},
    {QUEUE "q, annotations: {tephra.sim/at: 2s, tephra.sim/delete-at: 1s}}", "is before"},
    {POD "p, annotations: {tephra.sim/run-for: '5'}}", "tephra.sim/run-for must be a duration"},
    {VOLCANO_JOB "j}\nspec: {tasks: [{name: w, replicas: 2000000}]}", "task w: replicas must be"},
    {VOLCANO_JOB "j}\nspec: {tasks: [{name: w, replicas: 1}]}", "the pod template is missing"},
    {OBJECT("apps/v1", "Deployment") "d}\nspec: {template: {spec: {priorityClassName: x, " ONE_CPU
                                     "}}}",
     "s.yaml:3: Deployment d: there is no PriorityClass x"},
};

TEST_EACH(a_refusal_names_the_file_the_line_and_the_object, COUNT_OF(REFUSED))
{
    const char *message = refusal_of(REFUSED[_i].scenario);

    ck_assert_msg(text_starts_with(message, "s.yaml:") && strstr(message, REFUSED[_i].message),
                  "%s", message);
}

TEST(a_stored_object_is_not_refused_and_sets_the_clock)
{
    struct sim *sim = given_scenario(
        POD "p, uid: u, creationTimestamp: '2025-05-05T00:00:00Z', deletionTimestamp: "
            "'2025-05-05T00:00:07Z'}\nspec: {priorityClassName: gone, priority: 4, nodeName: n1}\n"
            "status: {phase: Running}" OBJECT("v1", "Secret") "skipped}");

    ck_assert_str_eq(time_format(sim_start_ms(sim)).text, "2025-05-05T00:00:00Z");
    ck_assert_str_eq(json_at(object_of(KIND_POD, "p"), "spec.priority"), "4");
    ck_assert_str_eq(field_text(object_of(KIND_POD, "p"), "metadata.uid"), "u");
    when_clock_reaches(6);
    ck_assert_ptr_nonnull(object_of(KIND_POD, "p"));
    when_clock_reaches(7);
    ck_assert_ptr_null(object_of(KIND_POD, "p"));
}

TEST(a_later_document_updates_its_object_and_one_after_a_deletion_is_another)
{
    given_scenario(POD "p, annotations: {tephra.sim/delete-at: 9s}}\nspec: {" ONE_CPU "}" /**/
                   POD "p, labels: {a: b}, annotations: {tephra.sim/at: 5s}}\nspec: {" ONE_CPU
                       "}" /**/
                   POD "p, annotations: {tephra.sim/at: 9s}}\nspec: {" ONE_CPU "}");

    const char *uid = field_text(object_of(KIND_POD, "p"), "metadata.uid");
    when_bound("p");
    when_clock_reaches(5);

    const struct doc *updated = object_of(KIND_POD, "p");
    ck_assert_str_eq(label_get(updated, "a"), "b");
    ck_assert_str_eq(field_text(updated, "metadata.uid"), uid);
    ck_assert_str_eq(field_text(updated, "spec.nodeName"), "n");
    ck_assert_str_eq(field_text(updated, "status.phase"), "Running");
    ck_assert_str_eq(annotation_get(updated, "tephra.sim/at"), "");
    when_clock_reaches(9);
    ck_assert_str_ne(field_text(object_of(KIND_POD, "p"), "metadata.uid"), uid);
    ck_assert_str_eq(field_text(object_of(KIND_POD, "p"), "spec.nodeName"), "");
}

TEST(a_pod_runs_from_the_next_tick_and_its_time_counts_from_the_bind)
{
    given_scenario(POD "p, annotations: {tephra.sim/run-for: 10s}}\nspec: {" ONE_CPU "}");
    when_clock_reaches(3);
    when_bound("p");
    when_clock_reaches(4);
    ck_assert_str_eq(field_text(object_of(KIND_POD, "p"), "status.phase"), "Running");
    when_clock_reaches(12);
    ck_assert_str_eq(field_text(object_of(KIND_POD, "p"), "status.phase"), "Running");
    when_clock_reaches(13);
    ck_assert_str_eq(field_text(object_of(KIND_POD, "p"), "status.phase"), "Succeeded");
}

TEST(a_bind_is_refused_for_a_pod_that_is_gated_or_elsewhere_and_a_write_for_a_namesake)
{
    static const char to_other[] = "{\"spec\":{\"nodeName\":\"other\"}}";
    struct sim *sim =
        given_scenario(POD "p}\nspec: {" ONE_CPU "}" /**/
                       POD "gated}\nspec: {schedulingGates: [{name: g}], " ONE_CPU "}");
    struct write *stale = write_create(WRITE_EVICT, KIND_POD, "default", "p", "an-earlier-uid");

    ck_assert_int_eq(when_written(WRITE_BIND, KIND_POD, "gated", to_other).type, REPLY_REFUSED);
    when_bound("p");
    ck_assert_int_eq(when_written(WRITE_BIND, KIND_POD, "p", to_other).type, REPLY_REFUSED);
    ck_assert_int_eq(server_write(sim_world(sim), &stale->arena, stale).type, REPLY_REFUSED);
    ck_assert_ptr_null(doc_path(object_of(KIND_POD, "p"), "metadata.deletionTimestamp"));
    write_destroy(stale);
}

static void note_stop(void *context, const struct cluster_event *event)
{
    *(bool *)context |= event->type == CLUSTER_STOP;
}

TEST(polls_jump_over_idle_ticks_and_stop_when_nothing_is_due)
{
    struct sim *sim = given_scenario(QUEUE "late, annotations: {tephra.sim/at: 5h0.5s}}");
    struct cluster *cluster = sim_cluster(sim);
    bool stopped = false;
    int polls = 0;

    for (; !stopped; polls++)
        cluster->methods->poll(cluster, TIME_NEVER, note_stop, &stopped);
    ck_assert_int_eq(polls, 3);
    ck_assert_int_eq(cluster->methods->now_ms(cluster) - sim_start_ms(sim),
                     5 * HOUR_MS + SECOND_MS);
}
