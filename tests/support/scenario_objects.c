/* scenario_objects.c - the objects of a scenario, and the changes that writes make to them. */
#include <stdarg.h>
#include <stdio.h>

#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/model/request.h"
#include "core/record/kept.h"
#include "core/record/pack.h"
#include "tests/support/scenario.h"

static struct doc parse(struct scenario *scenario, const char *yaml)
{
    struct error error;
    struct doc doc;

    ck_assert_msg(
        yaml_parse(&scenario->arena, "test", (struct bytes){yaml, strlen(yaml)}, &doc, &error),
        "%s in %s", error.message, yaml);
    return doc;
}

static void merge(struct scenario *scenario, struct doc *object, const char *snippet)
{
    struct doc changes =
        parse(scenario, arena_printf(&scenario->arena, "{%s}", snippet ? snippet : ""));
    const struct doc *gates = doc_path(&changes, "spec.schedulingGates");

    write_merge(&scenario->arena, object, &changes);
    if (gates) /* In a write, a list of gates is one to remove. */
        *doc_open(&scenario->arena, object, "spec.schedulingGates") = *gates;
}

static void set_default(struct scenario *scenario, struct doc *object, const char *path,
                        struct doc value)
{
    if (!doc_path(object, path))
        *doc_open(&scenario->arena, object, path) = value;
}

static void put(struct scenario *scenario, struct doc object)
{
    struct arena *arena = &scenario->arena;
    enum kind kind = kind_named(doc_text(doc_get(&object, "kind")));
    struct buffer kept = {0};

    ck_assert_int_ne(kind, KIND_UNKNOWN);
    ck_assert_msg(doc_is(doc_path(&object, "metadata.name"), DOC_STRING), "the name is no string");
    if (kind_info(kind)->namespaced)
        set_default(scenario, &object, "metadata.namespace", doc_of_text("default"));

    const struct object *old =
        core_find(scenario->core, kind, doc_text(doc_path(&object, "metadata.namespace")),
                  doc_text(doc_path(&object, "metadata.name")));
    set_default(
        scenario, &object, "metadata.uid",
        doc_of_text(old ? old->uid : arena_printf(arena, "uid-%06d", (int)++scenario->last_uid)));
    set_default(scenario, &object, "metadata.creationTimestamp",
                doc_of_time(arena, time_whole_seconds(scenario->now_ms)));
    kept_pack(&kept, kind, &object);
    scenario_apply(scenario,
                   (struct record){RECORD_OBJECT,
                                   .object = {OBJECT_MODIFIED, kind, .kept = buffer_bytes(&kept)}});
    buffer_deinit(&kept);
}

static struct doc observed(struct scenario *scenario, const struct object *object)
{
    struct doc doc = unpack_trusted(&scenario->arena, object->kept);

    doc_put(&scenario->arena, &doc, "kind", doc_of_text(kind_info(object->kind)->name));
    return doc;
}

static const struct object *find(const struct scenario *scenario, enum kind kind, const char *name)
{
    const struct object *object = core_find(scenario->core, kind, "default", name);

    ck_assert_msg(object, "there is no %s %s", kind_info(kind)->name, name);
    return object;
}

struct doc scenario_object(struct scenario *scenario, enum kind kind, const char *name)
{
    return observed(scenario, find(scenario, kind, name));
}

void given(struct scenario *scenario, const char *format, ...)
{
    va_list arguments;
    char *yaml;

    va_start(arguments, format);
    ck_assert_int_ge(vasprintf(&yaml, format, arguments), 0);
    va_end(arguments);
    put(scenario, parse(scenario, yaml));
    free(yaml);
}

void given_change(struct scenario *scenario, enum kind kind, const char *name, const char *changes)
{
    struct doc object = scenario_object(scenario, kind, name);

    merge(scenario, &object, changes);
    put(scenario, object);
}

void given_node(struct scenario *scenario, const char *name, const char *allocatable)
{
    given(scenario,
          "{kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %s}},"
          " status: {allocatable: &room {pods: 110, %s}, capacity: *room}}",
          name, name, allocatable);
}

void given_queue(struct scenario *scenario, const char *name, const char *spec)
{
    given(scenario,
          "{kind: Queue, metadata: {name: %s}, spec: {weight: 1, %s}, status: {state: Open}}", name,
          spec);
}

static struct doc times(struct scenario *scenario, const char *each, int count)
{
    struct arena *arena = &scenario->arena;
    struct doc requests = parse(scenario, arena_printf(arena, "{%s}", each));
    struct demands demands = demands_read(arena, &requests);
    struct doc total = DOC_EMPTY_MAP;

    ARRAY_EACH (demand, &demands) {
        struct quantity_text text =
            quantity_format((struct quantity){demand->quantity.milli * count}, false);

        doc_add(arena, &total, demand->resource, doc_of_text(arena_copy_text(arena, text.text)));
    }
    return total;
}

static void add_pod(struct scenario *scenario, const char *name, const struct gang *gang, int index,
                    const char *node)
{
    struct doc pod = parse(
        scenario,
        arena_printf(&scenario->arena,
                     "{kind: Pod, metadata: {name: %s-%d, labels: {job: %s},"
                     "  annotations: {scheduling.k8s.io/group-name: %s}},"
                     " spec: {schedulerName: volcano, priority: %d, nodeName: '%s',"
                     "  containers: [{name: main, image: pause, resources: {requests: {%s}}}]},"
                     " status: {phase: %s}}",
                     name, index, name, name, gang->priority, node, gang->each,
                     *node ? "Running" : "Pending"));

    merge(scenario, &pod, gang->pod);
    put(scenario, pod);
}

void scenario_add_gang(struct scenario *scenario, const char *name, struct gang gang)
{
    struct arena *arena = &scenario->arena;
    struct text_list nodes = gang.on ? text_split(arena, gang.on, ',') : (struct text_list){0};
    int minimum = gang.minimum ? MAXIMUM(gang.minimum, 0) : gang.members;
    struct doc group = parse(
        scenario, arena_printf(arena,
                               "{kind: PodGroup, metadata: {name: %s}, status: {phase: %s},"
                               " spec: {minMember: %d, queue: %s, priorityClassName: class%d}}",
                               name, gang.on ? "Running" : "Pending", minimum,
                               gang.queue ? gang.queue : "default", gang.priority));

    gang.each = gang.each ? gang.each : "";
    if (gang.priority)
        given(scenario, "{kind: PriorityClass, metadata: {name: class%d}, value: %d}",
              gang.priority, gang.priority);
    if (gang.reserves)
        *doc_open(arena, &group, "spec.minResources") = times(scenario, gang.each, minimum);
    merge(scenario, &group, gang.group);
    put(scenario, group);
    for (int i = 0; i < gang.members; i++)
        add_pod(scenario, name, &gang, i, (uint32_t)i < nodes.count ? nodes.items[i] : "");
}

void when_deleted(struct scenario *scenario, enum kind kind, const char *name)
{
    const struct object *object = find(scenario, kind, name);

    scenario_apply(
        scenario, (struct record){RECORD_OBJECT, .object = {OBJECT_DELETED, kind, object->namespace,
                                                            object->name, .uid = object->uid}});
}

void when_write_lands(struct scenario *scenario, const struct write *write)
{
    const struct object *object =
        core_find(scenario->core, write->kind, write->namespace, write->name);

    if (!object || !text_equal(object->uid, write->uid) || write->type == WRITE_EVENT)
        return;

    struct doc doc = observed(scenario, object);
    write_merge(&scenario->arena, &doc, &write->changes);
    if (write->type == WRITE_BIND)
        merge(scenario, &doc, "status: {phase: Running}");
    if (write->type == WRITE_EVICT)
        *doc_open(&scenario->arena, &doc, "metadata.deletionTimestamp") = doc_of_time(
            &scenario->arena,
            scenario->now_ms +
                SECOND_MS * doc_integer(doc_path(&doc, "spec.terminationGracePeriodSeconds"), 30));
    put(scenario, doc);
}
