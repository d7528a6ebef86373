/* selectors.h - what each device selector says of each device.
 *
 * A selector is compiled once and evaluated once for each device. The answers are kept by slice,
 * across cycles, so a slice that changes costs only its own devices. What the work has cost is kept
 * with them: a budget is then used up in the same way whether or not they were at hand. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_SELECTORS_H
#define TEPHRA_CORE_PLUGINS_DRA_SELECTORS_H

#include "core/cel/cel.h"
#include "core/plugins/dra/inventory.h"

enum {
    /* For one selector on one device. Those in drivers' examples take 10 to 200. */
    DRA_SELECTOR_COST_LIMIT = 10000
};

enum dra_answer {
    DRA_NO,
    DRA_YES,
    DRA_ERROR,
};

/* One selector's answers for one version of a slice. */
struct dra_answers {
    uint64_t digest; /* The slice's. */
    uint64_t cost;
    char *error; /* The first, or NULL. */
    uint8_t by_position[];
};

struct dra_selector {
    char *text;
    struct cel_program *program; /* NULL if it does not compile, */
    char *refusal;               /* and then why. */
    uint64_t revision;           /* Of the inventory that `by_slice` is indexed like. */
    struct ARRAY_OF(struct dra_answers *) by_slice; /* NULL where it has not been evaluated. */
    uint64_t last_use;
};

/* Zeroed, it is empty and ready. */
struct dra_selectors {
    struct table by_text;
    uint64_t round;       /* Counts the calls of dra_selectors_trim(). */
    uint64_t evaluations; /* Of one selector on one device, ever. */
};

/* What a selector costs before any device: compiling it, and the memory for its answers. */
uint64_t dra_selector_base_cost(const struct dra_inventory *inventory, const char *text);
/* Compiles it, unless that has been done. It lasts until the next dra_selectors_trim(). */
struct dra_selector *dra_selectors_get(struct dra_selectors *selectors, const char *text);
/* Completes the answers of one that compiles, and takes their cost from the budget. False, with the
 * budget at 0, if that is not enough. */
bool dra_selectors_evaluate(struct dra_selectors *selectors, struct dra_selector *selector,
                            struct dra_inventory *inventory, uint64_t *budget);
/* Ends a cycle. If there are many selectors, forgets those that it has not used. */
void dra_selectors_trim(struct dra_selectors *selectors);
void dra_selectors_deinit(struct dra_selectors *selectors);

static inline enum dra_answer dra_selector_answer(const struct dra_selector *selector,
                                                  const struct dra_device *device)
{
    return selector->by_slice.items[device->slice->index]->by_position[device->position];
}

#endif
