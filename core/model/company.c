#include "core/model/company.h"

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/record/pack.h"

static struct selector read_selector(struct company *company, const struct doc *doc)
{
    struct selector selector = selector_read(&company->shared.holder, doc);

    company->has_invalid_selector |= doc && selector.never;
    return selector;
}

static struct text_list read_atoms(struct holder *holder, const struct doc *list)
{
    struct text_list atoms = {0};

    DOC_EACH_ITEM (item, list)
        ARENA_PUSH(&holder->arena, &atoms, hold_text(holder, doc_text(item)));
    return atoms;
}

static void read_term(struct company *company, enum term_type type, const char *namespace,
                      const struct doc *doc, int64_t weight)
{
    struct holder *holder = &company->shared.holder;
    struct pod_term term = {
        .company = company,
        .selector = read_selector(company, doc_get(doc, "labelSelector")),
        .namespaces = read_atoms(holder, doc_get(doc, "namespaces")),
        .namespace_selector = read_selector(company, doc_get(doc, "namespaceSelector")),
        .topology_key = hold_text(holder, doc_text(doc_get(doc, "topologyKey"))),
        .weight = weight,
    };

    if (!term.namespaces.count && !doc_get(doc, "namespaceSelector"))
        ARENA_PUSH(&holder->arena, &term.namespaces, hold_text(holder, namespace));
    ARENA_PUSH(&holder->arena, &company->terms[type], term);
}

static void read_terms(struct company *company, enum term_type required, const char *namespace,
                       const struct doc *affinity)
{
    int64_t sign = required == TERM_ATTRACTS ? 1 : -1;

    DOC_EACH_ITEM (item, doc_get(affinity, "requiredDuringSchedulingIgnoredDuringExecution"))
        read_term(company, required, namespace, item, 1);
    DOC_EACH_ITEM (item, doc_get(affinity, "preferredDuringSchedulingIgnoredDuringExecution"))
        read_term(company, TERM_PREFERS, namespace, doc_get(item, "podAffinityTerm"),
                  sign * doc_int32(doc_get(item, "weight"), 0));
}

static void read_spread(struct company *company, const struct doc *doc)
{
    struct holder *holder = &company->shared.holder;
    bool soft = text_equal(doc_text(doc_get(doc, "whenUnsatisfiable")), "ScheduleAnyway");
    struct spreads *spreads = soft ? &company->soft_spreads : &company->hard_spreads;
    struct spread spread = {
        .selector = read_selector(company, doc_get(doc, "labelSelector")),
        .match_label_keys = read_atoms(holder, doc_get(doc, "matchLabelKeys")),
        .topology_key = hold_text(holder, doc_text(doc_get(doc, "topologyKey"))),
        .max_skew = doc_int32(doc_get(doc, "maxSkew"), 0),
        .min_domains = doc_int32(doc_get(doc, "minDomains"), 1),
        .honors_affinity = !text_equal(doc_text(doc_get(doc, "nodeAffinityPolicy")), "Ignore"),
        .honors_taints = text_equal(doc_text(doc_get(doc, "nodeTaintsPolicy")), "Honor"),
    };

    ARENA_PUSH(&holder->arena, spreads, spread);
}

struct company *company_hold(struct holder *holder, const char *namespace, const struct doc *spec)
{
    static const char type[] = "company";
    const struct doc *affinity = doc_get(spec, "affinity");
    const struct doc *attraction = doc_get(affinity, "podAffinity");
    const struct doc *repulsion = doc_get(affinity, "podAntiAffinity");
    const struct doc *spreads = doc_get(spec, "topologySpreadConstraints");
    struct buffer *key = &holder->pool->key;
    bool fresh;

    if (!doc_count(attraction) && !doc_count(repulsion) && !doc_count(spreads))
        return NULL;
    buffer_clear(key);
    pack_doc(key, attraction);
    pack_doc(key, repulsion);
    pack_doc(key, spreads);
    buffer_append_text(key, namespace);

    struct company *company =
        hold_shared(holder, type, buffer_bytes(key), sizeof(*company), &fresh);
    if (fresh) {
        read_terms(company, TERM_ATTRACTS, namespace, attraction);
        read_terms(company, TERM_REPELS, namespace, repulsion);
        DOC_EACH_ITEM (item, spreads)
            read_spread(company, item);
    }
    return company;
}
