#include "core/model/template.h"

#include "core/model/limits.h"
#include "core/model/model.h"
#include "core/model/unlisted.h"
#include "core/record/pack.h"

static const char TYPE[] = "pod template";

/* The kept form has the node last. One that could be at fault stays, and is checked. */
static struct doc without_node(const struct doc *spec)
{
    struct doc rest = spec ? *spec : (struct doc){0};

    if (rest.type != DOC_MAP || !rest.count)
        return rest;

    const struct doc_member *last = &rest.members[rest.count - 1];
    if (doc_member_has_key(last, bytes_of_text("nodeName")) && last->value.type == DOC_STRING &&
        last->value.count <= LIMIT_TEXT_BYTES)
        rest.count--;
    return rest;
}

static struct bytes key_of(struct model *model, const struct stored *stored, const struct doc *pod)
{
    const struct doc spec = without_node(doc_get(pod, "spec"));
    struct buffer *key = &model->pool.key;

    buffer_clear(key);
    pack_integer(key, model->decoding_revision);
    pack_text(key, stored->object.namespace);
    pack_doc(key, &spec);
    shape_pack_sources(key, pod);
    return buffer_bytes(key);
}

const struct pod_template *template_find(struct model *model, struct stored *stored,
                                         const struct doc *pod)
{
    return intern_existing(&stored->interner, TYPE, key_of(model, stored, pod),
                           sizeof(struct pod_template));
}

const struct pod_template *template_read(struct model *model, struct stored *stored,
                                         const struct doc *pod)
{
    const bool sound = !stored->object.fault && !unlisted_are_named_by(model, stored);
    struct interner *holder = &stored->interner;
    struct pod_template *template;
    bool fresh;

    if (sound) {
        template =
            intern_shared(holder, TYPE, key_of(model, stored, pod), sizeof(*template), &fresh);
        holder = &template->shared.interner;
    } else {
        template = ARENA_NEW(&holder->arena, struct pod_template);
    }
    template->namespace = intern_text(holder, stored->object.namespace);
    template->shape =
        shape_intern(holder, &model->dimensions, model->settings, pod, &model->scratch);
    template->inter_pod = inter_pod_intern(holder, stored->object.namespace, doc_get(pod, "spec"));
    return template;
}
