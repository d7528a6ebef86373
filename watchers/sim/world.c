#include "watchers/sim/world.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/kept.h"
#include "core/record/pack.h"
#include "core/write.h"

static const struct kind_info OWN_KINDS[SIM_KIND_COUNT - KIND_COUNT] = {
    {"RuntimeClass", "node.k8s.io/v1", "runtimeclasses", false, false},
    {"Job", "batch.volcano.sh/v1alpha1", "jobs", true, false},
    {"Job", "batch/v1", "jobs", true, false},
    {"Deployment", "apps/v1", "deployments", true, false},
    {"ResourceClaimTemplate", "resource.k8s.io/v1", "resourceclaimtemplates", true, false},
};

const struct kind_info *sim_kind_info(unsigned kind)
{
    return kind < KIND_COUNT ? kind_info(kind) : &OWN_KINDS[kind - KIND_COUNT];
}

static size_t group_length(const char *api_version)
{
    const char *slash = strchr(api_version, '/');

    return slash ? (size_t)(slash - api_version) : 0;
}

unsigned sim_kind_named(const char *api_version, const char *name)
{
    size_t length = group_length(api_version);

    for (unsigned kind = SIM_KIND_COUNT - 1; kind != KIND_UNKNOWN; kind--) {
        const struct kind_info *info = sim_kind_info(kind);

        if (text_equal(info->name, name) && group_length(info->api_version) == length &&
            !strncmp(info->api_version, api_version, length))
            return kind;
    }
    return KIND_UNKNOWN;
}

struct sim_object *stored_retain(struct sim_object *object)
{
    object->references++;
    return object;
}

void stored_release(struct sim_object *object)
{
    if (!object || --object->references)
        return;
    ARRAY_DEINIT(&object->dependents);
    free(object->workload);
    free((char *)object->packed.data);
    free((char *)object->kept.data);
    free(object);
}

static void release_all(struct sim_object_list *list)
{
    ARRAY_EACH (entry, list)
        stored_release(*entry);
    ARRAY_DEINIT(list);
}

static void release_held(struct sim_object *object)
{
    release_all(&object->dependents);
    if (object->workload) {
        stored_release(object->workload->replica_set);
        object->workload->replica_set = NULL;
    }
}

void world_deinit(struct world *world)
{
    /* Objects may own each other, so those ties are cut while all are still held. */
    ARRAY_EACH (entry, &world->uncontrolled)
        release_held(*entry);
    for (unsigned kind = 0; kind < SIM_KIND_COUNT; kind++)
        TABLE_EACH (struct sim_object, object, &world->objects[kind])
            release_held(object);
    for (unsigned kind = 0; kind < SIM_KIND_COUNT; kind++) {
        TABLE_EACH (struct sim_object, object, &world->objects[kind])
            stored_release(object);
        table_deinit(&world->objects[kind]);
    }
    timers_deinit(world);
    release_all(&world->unwatched);
    release_all(&world->uncontrolled);
    release_all(&world->unsynced);
    buffer_deinit(&world->packing);
}

static uint64_t name_hash(const struct sim_object *object)
{
    return hash_text(object->name, hash_text(object->namespace, 0));
}

static bool same_name(const void *item, const void *key)
{
    const struct sim_object *left = item;
    const struct sim_object *right = key;

    return text_equal(left->name, right->name) && text_equal(left->namespace, right->namespace);
}

struct sim_object *world_find(const struct world *world, unsigned kind, const char *namespace,
                              const char *name)
{
    struct sim_object key = {.namespace = sim_kind_info(kind)->namespaced ? namespace : "",
                             .name = name};

    return table_find(&world->objects[kind], name_hash(&key), same_name, &key);
}

static int creation_order(const void *left, const void *right)
{
    return COMPARE((*(struct sim_object *const *)left)->serial,
                   (*(struct sim_object *const *)right)->serial);
}

struct sim_object_list world_list(const struct world *world, unsigned kind, struct arena *arena)
{
    struct sim_object_list list = {0};

    TABLE_EACH (struct sim_object, object, &world->objects[kind])
        ARENA_PUSH(arena, &list, object);
    ARRAY_SORT(&list, creation_order);
    return list;
}

struct doc stored_read(const struct sim_object *object, struct arena *arena)
{
    return unpack_trusted(arena, object->packed);
}

static void announce(struct world *world, struct sim_object *object)
{
    object->version = ++world->version;
    if (!object->unwatched && object->kind < KIND_COUNT) {
        object->unwatched = true;
        ARRAY_PUSH(&world->unwatched, stored_retain(object));
    }
    if (!object->uncontrolled) {
        object->uncontrolled = true;
        ARRAY_PUSH(&world->uncontrolled, stored_retain(object));
    }
}

static unsigned phase_bits(const struct sim_object *object)
{
    return (unsigned)(object->pending | object->succeeded << 1 | object->failed << 2 |
                      object->terminating << 3);
}

static void note_facts(struct sim_object *object, const struct doc *document)
{
    const struct doc *metadata = doc_get(document, "metadata");
    const struct doc *annotations = doc_get(metadata, "annotations");
    const struct doc *spec = doc_get(document, "spec");
    const char *phase = doc_text(doc_get(doc_get(document, "status"), "phase"));

    object->has_owner_reference = doc_count(doc_get(metadata, "ownerReferences"));
    object->terminating = doc_get(metadata, "deletionTimestamp");
    object->is_default = doc_boolean(doc_get(document, "globalDefault"), false);
    object->bound = *doc_text(doc_get(spec, "nodeName"));
    object->has_group = *doc_text(doc_get(annotations, GROUP_NAME_ANNOTATION));
    object->has_claims = doc_get(spec, "resourceClaims") || doc_get(spec, "volumes");
    if (!duration_parse(doc_text(doc_get(annotations, RUN_FOR_ANNOTATION)), &object->run_for_ms))
        object->run_for_ms = TIME_NEVER;
    object->pending = !*phase || text_equal(phase, "Pending");
    object->succeeded = text_equal(phase, "Succeeded");
    object->failed = text_equal(phase, "Failed");
}

static void replace(struct bytes *held, const struct buffer *with)
{
    free((char *)held->data);
    *held = (struct bytes){memory_copy(with->data, with->size), with->size};
}

void stored_forget_kept(struct sim_object *object)
{
    free((char *)object->kept.data);
    object->kept = (struct bytes){0};
}

void world_update(struct world *world, struct sim_object *object, const struct doc *document)
{
    buffer_clear(&world->packing);
    pack_doc(&world->packing, document);
    if (bytes_equal(object->packed, buffer_bytes(&world->packing)))
        return;
    replace(&object->packed, &world->packing);
    if (object->kind < KIND_COUNT) {
        buffer_clear(&world->packing);
        kept_pack(&world->packing, object->kind, document);
        replace(&object->kept, &world->packing);
    }

    const unsigned former_phase = phase_bits(object);
    note_facts(object, document);
    object->phase_is_news |= phase_bits(object) != former_phase;
    announce(world, object);
}

struct sim_object *world_insert(struct world *world, unsigned kind, const struct doc *document)
{
    const struct doc *metadata = doc_get(document, "metadata");
    const char *namespace = doc_text(doc_get(metadata, "namespace"));
    const char *name = doc_text(doc_get(metadata, "name"));
    const char *uid = doc_text(doc_get(metadata, "uid"));
    size_t text_bytes = strlen(namespace) + strlen(name) + strlen(uid) + 3;
    struct sim_object *object = memory_allocate(1, sizeof(*object) + text_bytes);
    char *texts = (char *)(object + 1);

    object->kind = kind;
    object->references = 1;
    object->namespace = text_put(&texts, namespace);
    object->name = text_put(&texts, name);
    object->uid = text_put(&texts, uid);
    object->serial = world->version;
    if (kind >= SIM_KIND_VOLCANO_JOB)
        object->workload = NEW(struct workload);
    table_insert(&world->objects[kind], name_hash(object), object);
    world_update(world, object, document);
    return object;
}

void world_remove(struct world *world, struct sim_object *object)
{
    if (object->gone)
        return;
    object->gone = object->phase_is_news = true;
    object->unseen_state = object->unwatched;
    table_remove(&world->objects[object->kind], name_hash(object), object);
    announce(world, object);
    object->references--; /* The table's; announce() has just made sure of another. */
}

void world_request_sync(struct world *world, struct sim_object *workload)
{
    if (!workload || !workload->workload || workload->unsynced)
        return;
    workload->unsynced = true;
    ARRAY_PUSH(&world->unsynced, stored_retain(workload));
}
