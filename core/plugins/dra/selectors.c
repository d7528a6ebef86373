#include "core/plugins/dra/selectors.h"

#include <string.h>

enum {
    IDLE_SELECTOR_LIMIT = 128,
    /* In CEL's units of cost. */
    COMPILED_BYTE_COST = 20,
    PATTERN_COST = 20000,
    KEPT_ANSWER_COST = 4,
    KEPT_SLICE_COST = 32,
};

uint64_t dra_selector_base_cost(const struct dra_inventory *inventory, const char *text)
{
    uint64_t cost = strlen(text) * COMPILED_BYTE_COST +
                    (uint64_t)inventory->device_count * KEPT_ANSWER_COST +
                    (uint64_t)inventory->slices.count * KEPT_SLICE_COST;

    for (; (text = strstr(text, "matches")); text++)
        cost += PATTERN_COST;
    return cost;
}

struct dra_selector *dra_selectors_get(struct dra_selectors *selectors, const char *text)
{
    struct dra_selector *selector = table_find_named(&selectors->by_text, text);
    struct error error;

    if (!selector) {
        selector = NEW(struct dra_selector);
        selector->text = memory_copy_text(text);
        selector->program = cel_compile(text, "device", &error);
        selector->refusal = selector->program ? NULL : memory_copy_text(error.message);
        table_insert_named(&selectors->by_text, selector);
    }
    selector->last_use = selectors->round;
    return selector;
}

static void answers_destroy(struct dra_answers *answers)
{
    if (answers)
        free(answers->error);
    free(answers);
}

static bool has_digest(const void *item, const void *digest)
{
    return ((const struct dra_answers *)item)->digest == *(const uint64_t *)digest;
}

/* Keeps the answers for the slices that are unchanged, under their new indexes. */
static void follow_inventory(struct dra_selector *selector, const struct dra_inventory *inventory)
{
    struct table known = {0};

    ARRAY_EACH (answers, &selector->by_slice)
        if (*answers)
            table_insert(&known, (*answers)->digest, *answers);
    selector->by_slice.count = 0;
    ARRAY_EACH (slice, &inventory->slices) {
        uint64_t digest = (*slice)->digest;
        struct dra_answers *answers = table_find(&known, digest, has_digest, &digest);

        if (answers)
            table_remove(&known, digest, answers);
        ARRAY_PUSH(&selector->by_slice, answers);
    }
    TABLE_EACH (struct dra_answers, answers, &known)
        answers_destroy(answers);
    table_deinit(&known);
    selector->revision = inventory->revision;
}

static struct dra_answers *answer_slice(const struct cel_program *program,
                                        const struct dra_slice *slice,
                                        const struct cel_value *variables, struct arena *scratch)
{
    struct dra_answers *answers = memory_allocate(1, sizeof(*answers) + slice->device_count);

    answers->digest = slice->digest;
    for (uint32_t i = 0; i < slice->device_count; i++) {
        struct cel_run run = {.arena = scratch, .cost_limit = DRA_SELECTOR_COST_LIMIT};
        struct cel_value value = variables[i].type == CEL_ERROR
                                     ? variables[i]
                                     : cel_evaluate(program, variables[i], &run);

        answers->cost += run.cost;
        answers->by_position[i] = value.type == CEL_BOOL ? value.boolean : DRA_ERROR;
        if (value.type != CEL_BOOL && !answers->error)
            answers->error =
                memory_copy_text(value.type == CEL_ERROR ? value.text : "the result is no bool");
        arena_reset(scratch);
    }
    return answers;
}

bool dra_selectors_evaluate(struct dra_selectors *selectors, struct dra_selector *selector,
                            struct dra_inventory *inventory, uint64_t *budget)
{
    struct arena scratch = {0};
    uint64_t cost = 0;

    ASSERT(selector->program);
    if (selector->revision != inventory->revision)
        follow_inventory(selector, inventory);
    for (uint32_t i = 0; i < inventory->slices.count && cost <= *budget; i++) {
        struct dra_slice *slice = inventory->slices.items[i];
        struct dra_answers **answers = &selector->by_slice.items[i];

        if (!*answers) {
            *answers = answer_slice(selector->program, slice, dra_slice_variables(inventory, slice),
                                    &scratch);
            selectors->evaluations += slice->device_count;
        }
        cost += (*answers)->cost;
    }
    arena_deinit(&scratch);

    bool enough = cost <= *budget;
    *budget = enough ? *budget - cost : 0;
    return enough;
}

static void selector_destroy(struct dra_selector *selector)
{
    ARRAY_EACH (answers, &selector->by_slice)
        answers_destroy(*answers);
    ARRAY_DEINIT(&selector->by_slice);
    cel_program_destroy(selector->program);
    free(selector->refusal);
    free(selector->text);
    free(selector);
}

void dra_selectors_trim(struct dra_selectors *selectors)
{
    struct ARRAY_OF(struct dra_selector *) idle = {0};

    TABLE_EACH (struct dra_selector, selector, &selectors->by_text)
        if (selector->last_use != selectors->round)
            ARRAY_PUSH(&idle, selector);
    for (uint32_t i = 0; idle.count > IDLE_SELECTOR_LIMIT && i < idle.count; i++) {
        table_remove_named(&selectors->by_text, idle.items[i]);
        selector_destroy(idle.items[i]);
    }
    ARRAY_DEINIT(&idle);
    selectors->round++;
}

void dra_selectors_deinit(struct dra_selectors *selectors)
{
    TABLE_EACH (struct dra_selector, selector, &selectors->by_text)
        selector_destroy(selector);
    table_deinit(&selectors->by_text);
}
