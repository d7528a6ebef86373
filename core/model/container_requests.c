#include "core/model/container_requests.h"

#include "core/base/text.h"
#include "core/record/device_keys.h"
#include "core/record/pack.h"

static int128 milli_of(const struct doc *amount)
{
    struct quantity quantity;

    return doc_quantity(amount, &quantity) ? quantity.milli : 0;
}

static bool is_guaranteed(const struct doc *resources)
{
    static const char *const names[] = {"cpu", "memory"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int128 limit = milli_of(doc_get(doc_get(resources, "limits"), names[i]));
        const struct doc *request = doc_get(doc_get(resources, "requests"), names[i]);

        if (limit <= 0 || (request && milli_of(request) != limit))
            return false;
    }
    return true;
}

static bool are_guaranteed(const struct doc *containers)
{
    DOC_EACH_ITEM (container, containers)
        if (!is_guaranteed(doc_get(container, "resources")))
            return false;
    return true;
}

static bool pod_is_guaranteed(const struct doc *spec)
{
    const struct doc *containers = doc_get(spec, "containers");

    if (doc_get(spec, "resources"))
        return is_guaranteed(doc_get(spec, "resources"));
    return doc_count(containers) && are_guaranteed(containers) &&
           are_guaranteed(doc_get(spec, "initContainers"));
}

static int64_t whole_units(int128 milli)
{
    return (int64_t)MAXIMUM(MINIMUM((milli + 999) / 1000, INT32_MAX), 0);
}

static struct doc extended_among(struct arena *scratch, const struct doc *amounts)
{
    struct doc extended = DOC_EMPTY_MAP;

    DOC_EACH_MEMBER (member, amounts)
        if (strchr(member->key, '/'))
            doc_add(scratch, &extended, member->key,
                    doc_of_integer(whole_units(milli_of(&member->value))));
    return extended;
}

static void read_containers(struct container_requests *request, struct arena *scratch,
                            const struct doc *containers, bool init)
{
    DOC_EACH_ITEM (item, containers) {
        const struct doc *resources = doc_get(item, "resources");
        const struct doc *limits = doc_get(resources, "limits");
        int128 cpu = request->guaranteed && !init ? milli_of(doc_get(limits, "cpu")) : 0;
        struct container_request container = {.limits = extended_among(scratch, limits),
                                              .whole_cpus = cpu % 1000 ? 0 : whole_units(cpu),
                                              .init = init};

        if (container.limits.count)
            container.requests = extended_among(scratch, doc_get(resources, "requests"));
        request->whole_cpus += container.whole_cpus;
        if (container.limits.count || container.whole_cpus)
            ARENA_PUSH(scratch, &request->containers, container);
    }
}

const struct container_requests *
container_requests_intern(struct interner *interner, const struct doc *pod, struct arena *scratch)
{
    static const char type[] = "container requests";
    const struct doc *spec = doc_get(pod, "spec");
    struct container_requests draft = {.guaranteed = pod_is_guaranteed(spec)};
    struct doc annotations = DOC_EMPTY_MAP;
    struct buffer *key = &interner->pool->key;
    bool fresh;

    read_containers(&draft, scratch, doc_get(spec, "containers"), false);
    read_containers(&draft, scratch, doc_get(spec, "initContainers"), true);
    if (!draft.guaranteed && !draft.containers.count)
        return NULL;
    DOC_EACH_MEMBER (member, doc_path(pod, "metadata.annotations"))
        if (key_asks_for_devices(member->key))
            doc_add(scratch, &annotations, member->key, member->value);
    buffer_clear(key);
    pack_boolean(key, draft.guaranteed);
    pack_doc(key, &annotations);
    ARRAY_EACH (container, &draft.containers) {
        pack_doc(key, &container->limits);
        pack_doc(key, &container->requests);
        pack_integer(key, container->init ? -1 : container->whole_cpus);
    }

    struct container_requests *request =
        intern_shared(interner, type, buffer_bytes(key), sizeof(*request), &fresh);
    if (!fresh)
        return request;

    struct interner *own = &request->shared.interner;
    request->guaranteed = draft.guaranteed;
    request->whole_cpus = draft.whole_cpus;
    request->annotations = labels_intern(own, &annotations);
    ARRAY_EACH (container, &draft.containers)
        ARENA_PUSH(&own->arena, &request->containers,
                   {doc_copy(&own->arena, &container->limits),
                    doc_copy(&own->arena, &container->requests), container->whole_cpus,
                    container->init});
    return request;
}
