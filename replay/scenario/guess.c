#include "replay/scenario/guess.h"

#include <inttypes.h>

#include "core/base/array.h"
#include "core/base/rows.h"
#include "core/base/text.h"
#include "core/write.h"

/* minMember is a tenant's to choose. A larger group gets too few pods, and does not start. */
#define GUESSED_POD_LIMIT 10000

struct guessed_role {
    const char *name;
    int64_t first; /* Among the group's pods. */
    int64_t count;
};

struct guessed_roles ARRAY_OF(struct guessed_role);

/* Members beyond the roles' minimums join the last role. */
static struct guessed_roles roles_of(struct arena *arena, const struct doc *group, int64_t members)
{
    struct guessed_roles roles = {0};
    int64_t taken = 0;

    DOC_EACH_MEMBER (role, doc_path(group, "spec.minTaskMember")) {
        const int64_t count = MINIMUM(doc_integer(&role->value, 0), members - taken);

        if (count <= 0)
            continue;
        ARENA_PUSH(arena, &roles, {role->key, taken, count});
        taken += count;
    }
    if (!roles.count)
        ARENA_PUSH(arena, &roles, {"", 0, 0});
    roles.items[roles.count - 1].count += members - taken;
    return roles;
}

/* minResources also has the names of a ResourceQuota, such as requests.cpu. */
static bool is_requestable(const char *resource)
{
    return !text_equal(resource, "pods") && !text_starts_with(resource, "count/") &&
           !text_starts_with(resource, "requests.") && !text_starts_with(resource, "limits.");
}

/* Devices that do not divide among all pods are most likely the workers', beside a launcher that
 * has none. So they go to the largest role that divides them, and else as evenly as they can. */
static struct quantity part_of(const struct guessed_roles *roles, int64_t members,
                               const char *resource, struct quantity total, int64_t index)
{
    const int128 unit = text_equal(resource, "cpu") ? 1 : 1000;
    const int128 units = total.milli / unit;
    const struct guessed_role *owner = NULL;

    if (strchr(resource, '/') && units % members)
        ARRAY_EACH (role, roles)
            if (!(units % role->count) && (!owner || role->count > owner->count))
                owner = role;
    if (!owner)
        return (struct quantity){(units / members + (index < units % members)) * unit};
    return (struct quantity){index >= owner->first && index < owner->first + owner->count
                                 ? units / owner->count * unit
                                 : 0};
}

static void add_requests(struct arena *arena, const struct doc *group,
                         const struct guessed_roles *roles, int64_t members, int64_t index,
                         struct doc *spec)
{
    struct doc requests = DOC_EMPTY_MAP;
    struct doc limits = DOC_EMPTY_MAP;
    struct doc container = DOC_EMPTY_MAP;
    struct quantity total;

    DOC_EACH_MEMBER (resource, doc_path(group, "spec.minResources")) {
        if (!is_requestable(resource->key) || !doc_quantity(&resource->value, &total))
            continue;

        const struct quantity part = part_of(roles, members, resource->key, total, index);
        const struct quantity_text text =
            quantity_format(part, text_equal(resource->key, "memory"));

        if (part.milli <= 0)
            continue;
        put_text(arena, &requests, resource->key, text.text);
        if (!strchr(resource->key, '/'))
            continue;

        struct doc *toleration =
            doc_push(arena, doc_open(arena, spec, "tolerations"), DOC_EMPTY_MAP);

        put_text(arena, &limits, resource->key, text.text);
        put_text(arena, toleration, "key", resource->key);
        put_text(arena, toleration, "operator", "Exists");
    }
    if (!requests.count) /* Or only backfill would place it. */
        put_text(arena, &requests, "cpu", "1m");
    put_text(arena, &container, "name", "guessed");
    put_text(arena, &container, "image", "guessed");
    *doc_open(arena, &container, "resources.requests") = requests;
    put_list(arena, doc_open(arena, &container, "resources"), "limits", limits);
    doc_push(arena, doc_open(arena, spec, "containers"), container);
}

static struct doc metadata_of(struct arena *arena, const struct doc *group, const char *role,
                              int64_t index)
{
    const struct doc *own = doc_get(group, "metadata");
    const char *name = doc_text(doc_get(own, "name"));
    struct doc metadata = DOC_EMPTY_MAP;
    struct doc annotations = DOC_EMPTY_MAP;

    put_text(arena, &metadata, "name", arena_printf(arena, "%.200s-guessed-%" PRId64, name, index));
    put_text(arena, &metadata, "namespace", doc_text(doc_get(own, "namespace")));
    put_text(arena, &metadata, "uid",
             arena_printf(arena, "%s-%" PRId64, doc_text(doc_get(own, "uid")), index));
    put_text(arena, &metadata, "creationTimestamp", doc_text(doc_get(own, "creationTimestamp")));
    put_text(arena, &annotations, GROUP_NAME_ANNOTATION, name);
    put_text(arena, &annotations, "volcano.sh/task-spec", role);
    put_text(arena, &annotations, "volcano.sh/preemptable",
             doc_text(doc_get(doc_get(own, "annotations"), "volcano.sh/preemptable")));
    doc_put(arena, &metadata, "annotations", annotations);
    return metadata;
}

struct doc guess_pods(struct arena *arena, const struct doc *group, const char *scheduler)
{
    const int64_t minimum = doc_integer(doc_path(group, "spec.minMember"), 1);
    const int64_t members = MAXIMUM(minimum, 1);
    const struct guessed_roles roles = roles_of(arena, group, members);
    struct doc pods = DOC_EMPTY_LIST;

    ARRAY_EACH (role, &roles)
        for (int64_t index = role->first;
             index < MINIMUM(role->first + role->count, GUESSED_POD_LIMIT); index++) {
            struct doc pod = DOC_EMPTY_MAP;
            struct doc spec = DOC_EMPTY_MAP;

            put_text(arena, &spec, "schedulerName", scheduler);
            put_text(arena, &spec, "priorityClassName",
                     doc_text(doc_path(group, "spec.priorityClassName")));
            add_requests(arena, group, &roles, members, index, &spec);
            put_text(arena, &pod, "apiVersion", "v1");
            put_text(arena, &pod, "kind", "Pod");
            doc_put(arena, &pod, "metadata", metadata_of(arena, group, role->name, index));
            doc_put(arena, &pod, "spec", spec);
            put_text(arena, doc_open(arena, &pod, "status"), "phase", "Pending");
            doc_push(arena, &pods, pod);
        }
    return pods;
}
