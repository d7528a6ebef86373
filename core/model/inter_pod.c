#include "core/model/inter_pod.h"

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/record/pack.h"

static struct selector read_selector(struct inter_pod_rules *inter_pod, const struct doc *doc)
{
    struct selector selector = selector_read(&inter_pod->shared.interner, doc);

    inter_pod->has_invalid_selector |= doc && selector.never;
    return selector;
}

static struct text_list read_atoms(struct interner *interner, const struct doc *list)
{
    struct text_list atoms = {0};

    DOC_EACH_ITEM (item, list)
        ARENA_PUSH(&interner->arena, &atoms, intern_text(interner, doc_text(item)));
    return atoms;
}

static void read_term(struct inter_pod_rules *inter_pod, enum term_type type, const char *namespace,
                      const struct doc *doc, int64_t weight)
{
    struct interner *interner = &inter_pod->shared.interner;
    struct pod_term term = {
        .inter_pod = inter_pod,
        .selector = read_selector(inter_pod, doc_get(doc, "labelSelector")),
        .namespaces = read_atoms(interner, doc_get(doc, "namespaces")),
        .namespace_selector = read_selector(inter_pod, doc_get(doc, "namespaceSelector")),
        .topology_key = intern_text(interner, doc_text(doc_get(doc, "topologyKey"))),
        .weight = weight,
    };

    if (!term.namespaces.count && !doc_get(doc, "namespaceSelector"))
        ARENA_PUSH(&interner->arena, &term.namespaces, intern_text(interner, namespace));
    ARENA_PUSH(&interner->arena, &inter_pod->terms[type], term);
}

static void read_terms(struct inter_pod_rules *inter_pod, enum term_type required,
                       const char *namespace, const struct doc *affinity)
{
    int64_t sign = required == TERM_ATTRACTS ? 1 : -1;

    DOC_EACH_ITEM (item, doc_get(affinity, "requiredDuringSchedulingIgnoredDuringExecution"))
        read_term(inter_pod, required, namespace, item, 1);
    DOC_EACH_ITEM (item, doc_get(affinity, "preferredDuringSchedulingIgnoredDuringExecution"))
        read_term(inter_pod, TERM_PREFERS, namespace, doc_get(item, "podAffinityTerm"),
                  sign * doc_int32(doc_get(item, "weight"), 0));
}

static void read_spread(struct inter_pod_rules *inter_pod, const struct doc *doc)
{
    struct interner *interner = &inter_pod->shared.interner;
    bool soft = text_equal(doc_text(doc_get(doc, "whenUnsatisfiable")), "ScheduleAnyway");
    struct spreads *spreads = soft ? &inter_pod->soft_spreads : &inter_pod->hard_spreads;
    struct spread spread = {
        .selector = read_selector(inter_pod, doc_get(doc, "labelSelector")),
        .match_label_keys = read_atoms(interner, doc_get(doc, "matchLabelKeys")),
        .topology_key = intern_text(interner, doc_text(doc_get(doc, "topologyKey"))),
        .max_skew = doc_int32(doc_get(doc, "maxSkew"), 0),
        .min_domains = doc_int32(doc_get(doc, "minDomains"), 1),
        .honors_affinity = !text_equal(doc_text(doc_get(doc, "nodeAffinityPolicy")), "Ignore"),
        .honors_taints = text_equal(doc_text(doc_get(doc, "nodeTaintsPolicy")), "Honor"),
    };

    ARENA_PUSH(&interner->arena, spreads, spread);
}

struct inter_pod_rules *inter_pod_intern(struct interner *interner, const char *namespace,
                                         const struct doc *spec)
{
    static const char type[] = "inter-pod rules";
    const struct doc *affinity = doc_get(spec, "affinity");
    const struct doc *attraction = doc_get(affinity, "podAffinity");
    const struct doc *repulsion = doc_get(affinity, "podAntiAffinity");
    const struct doc *spreads = doc_get(spec, "topologySpreadConstraints");
    struct buffer *key = &interner->pool->key;
    bool fresh;

    if (!doc_count(attraction) && !doc_count(repulsion) && !doc_count(spreads))
        return NULL;
    buffer_clear(key);
    pack_doc(key, attraction);
    pack_doc(key, repulsion);
    pack_doc(key, spreads);
    buffer_append_text(key, namespace);

    struct inter_pod_rules *inter_pod =
        intern_shared(interner, type, buffer_bytes(key), sizeof(*inter_pod), &fresh);
    if (fresh) {
        read_terms(inter_pod, TERM_ATTRACTS, namespace, attraction);
        read_terms(inter_pod, TERM_REPELS, namespace, repulsion);
        DOC_EACH_ITEM (item, spreads)
            read_spread(inter_pod, item);
    }
    return inter_pod;
}
