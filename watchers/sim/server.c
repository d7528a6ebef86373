#include "watchers/sim/server.h"

#include <inttypes.h>

#include "core/base/digits.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/kept.h"
#include "watchers/sim/admission.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"

/* A name has one incarnation at a time, so the time of creation tells incarnations apart. */
static const char *derive_uid(const struct world *world, struct arena *arena, unsigned kind,
                              const char *namespace, const char *name)
{
    const struct kind_info *info = sim_kind_info(kind);
    const char *identity = arena_printf(arena, "%s/%s/%s/%s/%" PRId64, info->api_version,
                                        info->name, namespace, name, world->now_ms);
    uint64_t high = hash_text(identity, 0);
    uint64_t low = hash_text(identity, high);

    return arena_printf(arena, "%08x-%04x-%04x-%04x-%012" PRIx64, (unsigned)(high >> 32),
                        (unsigned)(high >> 16) & 0xffff, (unsigned)high & 0xffff,
                        (unsigned)(low >> 48), low & UINT64_C(0xffffffffffff));
}

const char *server_free_name(const struct world *world, struct arena *arena, unsigned kind,
                             const char *namespace, const char *prefix, uint64_t seed)
{
    static const char alphabet[] = "bcdfghjklmnpqrstvwxz2456789";
    char *name = arena_printf(arena, "%sxxxxx", prefix);

    do {
        uint64_t digits = seed = hash_text(prefix, seed);

        for (char *letter = name + strlen(prefix); *letter; letter++) {
            *letter = alphabet[digits % strlen(alphabet)];
            digits /= strlen(alphabet);
        }
    } while (world_find(world, kind, namespace, name));
    return name;
}

static void settle_name(struct world *world, struct arena *arena, unsigned kind,
                        struct doc *metadata)
{
    if (sim_kind_info(kind)->namespaced)
        field_default(arena, metadata, "namespace", doc_of_text("default"));
    else
        doc_remove(metadata, "namespace");

    const char *namespace = field_text(metadata, "namespace");
    if (!*field_text(metadata, "name"))
        field_set_text(arena, metadata, "name",
                       server_free_name(world, arena, kind, namespace,
                                        field_text(metadata, "generateName"),
                                        (uint64_t)world->objects[kind].count));
    if (*namespace && !world_find(world, KIND_NAMESPACE, "", namespace)) {
        struct doc implied = object_named(arena, "", namespace);

        server_create(world, arena, KIND_NAMESPACE, &implied);
    }
}

/* An update leaves alone what others have written, unless it says otherwise. */
static void inherit(struct arena *arena, const struct sim_object *object, struct doc *document)
{
    static const char *const paths[] = {"metadata.uid",
                                        "metadata.creationTimestamp",
                                        "metadata.deletionTimestamp",
                                        "spec.nodeName",
                                        "metadata.ownerReferences",
                                        "spec.volumeName",
                                        "spec.claimRef",
                                        "status"};
    static const char *const annotations[] = {GROUP_NAME_ANNOTATION, DECISION_ANNOTATION,
                                              "pv.kubernetes.io/bind-completed"};
    struct doc old = stored_read(object, arena);

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!doc_path(document, paths[i]))
            field_copy(arena, document, paths[i], doc_path(&old, paths[i]));
    for (size_t i = 0; i < COUNT_OF(annotations); i++)
        if (!*annotation_get(document, annotations[i]) && *annotation_get(&old, annotations[i]))
            annotation_set(arena, document, annotations[i], annotation_get(&old, annotations[i]));
    /* As on a real server, no update moves a pod or changes its priority. */
    if (object->kind == KIND_POD && object->bound)
        field_copy(arena, document, "spec.nodeName", doc_path(&old, "spec.nodeName"));
    if (object->kind == KIND_POD)
        field_copy(arena, document, "spec.priority", doc_path(&old, "spec.priority"));
}

struct sim_object *server_apply(struct world *world, struct arena *arena, unsigned kind,
                                struct doc *document, bool lenient, struct error *error)
{
    lenient = lenient || doc_path(document, "metadata.creationTimestamp");
    settle_name(world, arena, kind, doc_open(arena, document, "metadata"));

    const struct doc *metadata = doc_get(document, "metadata");
    const char *namespace = doc_text(doc_get(metadata, "namespace"));
    const char *name = doc_text(doc_get(metadata, "name"));
    const char *uid = doc_text(doc_get(metadata, "uid"));
    struct sim_object *object = world_find(world, kind, namespace, name);

    if (object && *uid && !text_equal(uid, object->uid)) {
        world_remove(world, object);
        object = NULL;
    }
    if (!*uid)
        field_set_text(arena, document, "metadata.uid",
                       object ? object->uid : derive_uid(world, arena, kind, namespace, name));
    if (object)
        inherit(arena, object, document);
    else if (!doc_path(document, "metadata.creationTimestamp"))
        field_set(arena, document, "metadata.creationTimestamp",
                  doc_of_time(arena, time_whole_seconds(world->now_ms)));
    if (!admission_default(world, arena, kind, document, lenient || object, error))
        return NULL;

    if (object)
        world_update(world, object, document);
    else
        object = world_insert(world, kind, document);
    if (object->terminating)
        timer_set(world, TIMER_REMOVE,
                  doc_time_ms(doc_path(document, "metadata.deletionTimestamp"), 0), object);
    return object;
}

struct sim_object *server_create(struct world *world, struct arena *arena, unsigned kind,
                                 struct doc *document)
{
    struct error error;
    struct sim_object *object = server_apply(world, arena, kind, document, true, &error);

    ASSERT(object);
    return object;
}

void server_delete(struct world *world, struct arena *arena, struct sim_object *object)
{
    if (object->gone || object->terminating)
        return;
    if (object->kind != KIND_POD || !object->bound || stored_finished(object)) {
        world_remove(world, object);
        return;
    }

    struct doc pod = stored_read(object, arena);
    int64_t grace_seconds = field_integer(&pod, "spec.terminationGracePeriodSeconds", 0);
    grace_seconds = MINIMUM(MAXIMUM(grace_seconds, 0), INT32_MAX);
    int64_t end_ms = world->now_ms + grace_seconds * SECOND_MS;

    field_set(arena, &pod, "metadata.deletionTimestamp",
              doc_of_time(arena, time_whole_seconds(end_ms)));
    field_set(arena, &pod, "metadata.deletionGracePeriodSeconds", doc_of_integer(grace_seconds));
    world_update(world, object, &pod);
    timer_set(world, TIMER_REMOVE, end_ms, object);
}

static struct reply refuse(const char *why)
{
    return (struct reply){REPLY_REFUSED, why};
}

static struct reply bind_pod(struct world *world, struct arena *arena, struct sim_object *object,
                             const struct doc *changes)
{
    struct doc pod = stored_read(object, arena);

    if (text_equal(field_text(&pod, "spec.nodeName"), field_text(changes, "spec.nodeName")))
        return (struct reply){REPLY_UNCHANGED, NULL};
    if (object->bound)
        return refuse("the pod is already bound to another node");
    if (object->terminating)
        return refuse("the pod is being deleted");
    if (doc_count(doc_path(&pod, "spec.schedulingGates")))
        return refuse("the pod has scheduling gates");
    write_merge(arena, &pod, changes);
    condition_set(arena, &pod, "PodScheduled", true, world->now_ms);
    doc_remove(doc_edit(&pod, "status"), "nominatedNodeName");
    world_update(world, object, &pod);
    /* At once, since a pod's run counts from its bind. */
    kubelet_take_on(world, object);
    return (struct reply){REPLY_CHANGED, NULL};
}

struct reply server_write(struct world *world, struct arena *arena, const struct write *write)
{
    struct sim_object *object = world_find(world, write->kind, write->namespace, write->name);
    int64_t version = world->version;

    if (!object)
        return refuse("it no longer exists");
    if (!text_equal(object->uid, write->uid))
        return refuse("it has been replaced by another of its name");
    if (write->type == WRITE_BIND)
        return bind_pod(world, arena, object, &write->changes);
    if (write->type == WRITE_EVENT ||
        (write->kind == KIND_POD && object->bound && !write->intent.cycle))
        return (struct reply){REPLY_UNCHANGED, NULL};

    struct doc document = stored_read(object, arena);
    if (write_merge(arena, &document, &write->changes))
        world_update(world, object, &document);
    if (write->type == WRITE_EVICT)
        server_delete(world, arena, object);
    return (struct reply){world->version == version ? REPLY_UNCHANGED : REPLY_CHANGED, NULL};
}

struct delivery {
    cluster_sink *sink;
    void *context;
    struct arena arena;
    struct buffer kept;
};

static struct bytes kept_form(struct delivery *delivery, const struct sim_object *object)
{
    if (object->kept.size)
        return object->kept;

    struct doc document = stored_read(object, &delivery->arena);

    buffer_clear(&delivery->kept);
    kept_pack(&delivery->kept, object->kind, &document);
    return buffer_bytes(&delivery->kept);
}

static void deliver(struct delivery *delivery, struct sim_object *object, enum object_change change)
{
    char version[DIGITS_LIMIT + 1];
    struct cluster_event event = {
        .type = CLUSTER_OBJECT,
        .object = {change, object->kind, object->namespace, object->name, object->uid,
                   .version = version},
    };

    *digits_put(version, object->version) = '\0';
    if (change != OBJECT_DELETED) {
        event.object.kept = kept_form(delivery, object);
        event.object.full = object->packed;
    }
    delivery->sink(delivery->context, &event);
    stored_forget_kept(object);
    arena_reset(&delivery->arena);
}

static void delivery_deinit(struct delivery *delivery)
{
    arena_deinit(&delivery->arena);
    buffer_deinit(&delivery->kept);
}

void server_list(const struct world *world, enum kind kind, cluster_sink *sink, void *context)
{
    struct delivery delivery = {.sink = sink, .context = context};
    struct arena arena = {0};
    struct sim_object_list objects = world_list(world, kind, &arena);

    sink(context, &(struct cluster_event){.type = CLUSTER_LIST_BEGIN, .listed = kind});
    ARRAY_EACH (entry, &objects)
        deliver(&delivery, *entry, OBJECT_MODIFIED);
    sink(context, &(struct cluster_event){.type = CLUSTER_LIST_END, .listed = kind});
    arena_deinit(&arena);
    delivery_deinit(&delivery);
}

void server_watch(struct world *world, cluster_sink *sink, void *context)
{
    struct delivery delivery = {.sink = sink, .context = context};

    ARRAY_EACH (entry, &world->unwatched) {
        struct sim_object *object = *entry;

        if (sink && (!object->gone || object->unseen_state))
            deliver(&delivery, object, OBJECT_MODIFIED);
        if (sink && object->gone)
            deliver(&delivery, object, OBJECT_DELETED);
        object->unwatched = false;
        stored_release(object);
    }
    world->unwatched.count = 0;
    delivery_deinit(&delivery);
}
