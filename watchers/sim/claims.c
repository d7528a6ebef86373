/* claims.c - the controller that makes ResourceClaims from templates, and releases the claims of
 * pods that have ended. A claim from a template belongs to its pod, and goes with it. */
#include "core/base/text.h"
#include "core/record/reservation.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"

#define ENTRY_ANNOTATION "resource.kubernetes.io/pod-claim-name"

static struct sim_object *create_claim(struct world *world, struct arena *arena,
                                       const struct sim_object *pod, const char *entry,
                                       const struct sim_object *template)
{
    struct doc source = stored_read(template, arena);
    const char *prefix = arena_printf(arena, "%s-%s-", pod->name, entry);
    struct doc claim = object_named(
        arena, pod->namespace,
        server_free_name(world, arena, KIND_RESOURCE_CLAIM, pod->namespace, prefix, 0));

    field_copy(arena, &claim, "spec", doc_path(&source, "spec.spec"));
    annotation_set(arena, &claim, ENTRY_ANNOTATION, entry);
    controller_set(arena, &claim, pod);
    return server_create(world, arena, KIND_RESOURCE_CLAIM, &claim);
}

void claims_create_for_pod(struct world *world, struct arena *arena, struct sim_object *pod,
                           struct doc *document)
{
    bool changed = false;

    pod->lacks_claims = false;
    DOC_EACH_ITEM (entry, doc_path(document, "spec.resourceClaims")) {
        const char *name = field_text(entry, "name");
        const char *template_name = field_text(entry, "resourceClaimTemplateName");
        const struct sim_object *template =
            world_find(world, SIM_KIND_CLAIM_TEMPLATE, pod->namespace, template_name);

        if (!*template_name ||
            doc_find(doc_path(document, "status.resourceClaimStatuses"), "name", name))
            continue;
        if (!template) {
            pod->lacks_claims = world->any_pod_lacked_claims = true;
            continue;
        }

        const struct sim_object *claim = create_claim(world, arena, pod, name, template);
        struct doc *status = doc_push(
            arena, doc_open(arena, document, "status.resourceClaimStatuses"), DOC_EMPTY_MAP);
        field_set_text(arena, status, "name", name);
        field_set_text(arena, status, "resourceClaimName", claim->name);
        changed = true;
    }
    if (changed)
        world_update(world, pod, document);
}

void claims_follow_template(struct world *world, const struct sim_object *template)
{
    if (!world->any_pod_lacked_claims)
        return;

    struct arena arena = {0};
    struct arena scratch = {0};
    struct sim_object_list pods = world_list(world, KIND_POD, &arena);

    ARRAY_EACH (pod, &pods) {
        if (!(*pod)->lacks_claims || !text_equal((*pod)->namespace, template->namespace))
            continue;

        struct doc document = stored_read(*pod, &scratch);
        claims_create_for_pod(world, &scratch, *pod, &document);
        arena_reset(&scratch);
    }
    arena_deinit(&scratch);
    arena_deinit(&arena);
}

static void release(struct world *world, struct arena *arena, const struct sim_object *pod,
                    const char *name, bool from_template)
{
    struct sim_object *claim = world_find(world, KIND_RESOURCE_CLAIM, pod->namespace, name);
    struct doc changes = {0};

    if (!claim)
        return;

    struct doc document = stored_read(claim, arena);
    changes_add_release(arena, &changes, pod->uid);
    if (resource_claim_merge(arena, &document, &changes))
        world_update(world, claim, &document);
    if (from_template && text_equal(field_text(controller_get(&document), "uid"), pod->uid))
        world_remove(world, claim);
}

void claims_release(struct world *world, struct arena *arena, const struct sim_object *pod)
{
    if (!world->objects[KIND_RESOURCE_CLAIM].count)
        return;

    struct doc document = stored_read(pod, arena);
    DOC_EACH_ITEM (entry, doc_path(&document, "spec.resourceClaims"))
        release(world, arena, pod, field_text(entry, "resourceClaimName"), false);
    DOC_EACH_ITEM (status, doc_path(&document, "status.resourceClaimStatuses"))
        release(world, arena, pod, field_text(status, "resourceClaimName"), true);
}
