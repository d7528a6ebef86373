/* labels.h - label sets, and the selectors that match them. Keys and values are atoms. */
#ifndef TEPHRA_CORE_MODEL_LABELS_H
#define TEPHRA_CORE_MODEL_LABELS_H

#include "core/base/doc.h"
#include "core/model/pool.h"

/* Up to this many atoms, comparing each by address beats a search by halves. */
#define LABELS_SCAN_LIMIT 64

struct label {
    const char *key;
    const char *value;
};

/* Also holds annotations. */
struct labels {
    struct shared shared;
    struct label *items; /* By key. */
    uint32_t count;
};

const struct labels *labels_intern(struct interner *interner, const struct doc *map);
/* Of the members whose keys pass the test; NULL if none does. */
const struct labels *labels_intern_some(struct interner *interner, struct arena *scratch,
                                        const struct doc *map, bool (*test)(const char *key));
/* As a map, which borrows the texts. */
struct doc labels_doc(struct arena *arena, const struct labels *labels);
/* The value, or NULL. labels_find() takes an atom and is the quicker. */
const char *labels_get(const struct labels *labels, const char *key);

static inline const char *labels_find(const struct labels *labels, const char *atom)
{
    if (labels->count > LABELS_SCAN_LIMIT)
        return labels_get(labels, atom);
    for (uint32_t i = 0; i < labels->count; i++)
        if (labels->items[i].key == atom)
            return labels->items[i].value;
    return NULL;
}

enum operation {
    OPERATION_IN,
    OPERATION_NOT_IN,
    OPERATION_EXISTS,
    OPERATION_DOES_NOT_EXIST,
    OPERATION_GREATER,
    OPERATION_LESS,
};

struct requirement {
    const char *key;
    enum operation operation;
    struct text_list values; /* Sorted. */
    int64_t bound;
};

/* All requirements must hold, so a zeroed selector matches everything. */
struct selector {
    struct ARRAY_OF(struct requirement) requirements;
    bool never; /* It is absent or invalid. */
};

/* From a LabelSelector. */
struct selector selector_read(struct interner *interner, const struct doc *doc);
void selector_require(struct interner *interner, struct selector *selector, const char *key,
                      const char *value);
/* Requires each pair of a map of strings. */
void selector_require_all(struct interner *interner, struct selector *selector,
                          const struct doc *map);
bool selector_matches(const struct selector *selector, const struct labels *labels);

/* A NodeSelectorTerm. An empty or invalid one matches nothing. */
struct node_term {
    struct selector labels;
    struct selector fields;
};

struct node_terms ARRAY_OF(struct node_term);

struct node_term node_term_read(struct interner *interner, const struct doc *doc);
/* From a NodeSelector. */
struct node_terms node_terms_read(struct interner *interner, const struct doc *doc);
bool node_term_is_invalid(const struct node_term *term);
/* A NULL name passes every matchFields. */
bool node_term_matches(const struct node_term *term, const struct labels *labels, const char *name);
/* Whether any of them matches. */
bool node_terms_match(const struct node_terms *terms, const struct labels *labels,
                      const char *name);

#endif
