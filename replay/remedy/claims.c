#include "replay/remedy/claims.h"

#include "core/base/text.h"
#include "core/record/reservation.h"

struct doc edits_read_slices(struct edits *edits, const char *node)
{
    const struct object_list all = core_list(edits->core, KIND_RESOURCE_SLICE, &edits->arena);
    struct doc slices = DOC_EMPTY_LIST;

    ARRAY_EACH (object, &all) {
        const struct doc slice = edits_read(edits, KIND_RESOURCE_SLICE, "", (*object)->name);

        if (text_equal(doc_text(doc_path(&slice, "spec.nodeName")), node))
            doc_push(&edits->arena, &slices, slice);
    }
    return slices;
}

void edits_copy_slices(struct edits *edits, const struct doc *slices, const char *node)
{
    static const char *const RENAMED[] = {"metadata.name", "metadata.uid", "spec.pool.name"};
    struct arena *arena = &edits->arena;

    DOC_EACH_ITEM (original, slices) {
        struct doc slice = doc_copy(arena, original);

        for (size_t i = 0; i < COUNT_OF(RENAMED); i++)
            *doc_open(arena, &slice, RENAMED[i]) = doc_of_text(
                arena_printf(arena, "%s-%s", doc_text(doc_path(original, RENAMED[i])), node));
        *doc_open(arena, &slice, "spec.nodeName") = doc_of_text(node);
        edits_put(edits, KIND_RESOURCE_SLICE, &slice);
    }
}

static void change_claim(struct edits *edits, const char *namespace, const char *name,
                         struct doc changes)
{
    struct doc claim = edits_read(edits, KIND_RESOURCE_CLAIM, namespace, name);

    if (doc_is(&claim, DOC_MAP) && resource_claim_merge(&edits->arena, &claim, &changes))
        edits_put(edits, KIND_RESOURCE_CLAIM, &claim);
}

void edits_reserve_claims(struct edits *edits, const struct decision *bind)
{
    DOC_EACH_ITEM (item, &bind->assignment.claims) {
        const struct reservation reservation = reservation_of_doc(item);

        if (reservation.allocates)
            change_claim(edits, bind->namespace, reservation.claim,
                         changes_to_protect(&edits->arena));
        change_claim(edits, bind->namespace, reservation.claim,
                     changes_to_reserve(&edits->arena, reservation, bind->name, bind->uid));
    }
}

void edits_release_claims(struct edits *edits, const struct doc *pod)
{
    static const char *const LISTS[] = {"spec.resourceClaims", "status.resourceClaimStatuses"};

    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        DOC_EACH_ITEM (entry, doc_path(pod, LISTS[i])) {
            struct doc changes = {0};

            changes_add_release(&edits->arena, &changes, doc_text(doc_path(pod, "metadata.uid")));
            change_claim(edits, doc_text(doc_path(pod, "metadata.namespace")),
                         doc_text(doc_get(entry, "resourceClaimName")), changes);
        }
    }
}
