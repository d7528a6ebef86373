/* fuzz_selector.c - any text is refused or evaluated within its cost, and twice alike. */
#include "core/cel/cel.h"
#include "tests/fuzz/fuzz.h"

enum {
    COST_LIMIT = 20000
};

static struct cel_value map_of(const struct cel_value *items, uint32_t count)
{
    return CEL_VALUE(CEL_MAP, .count = count, .items = items);
}

static void evaluate_twice(const struct cel_program *program, struct arena *arena)
{
    struct semver version;

    ASSERT(semver_parse("8.0.1-rc.1", &version));

    struct cel_value fields[] = {
        cel_of_text("name"),    cel_of_text("Tesla T4"),
        cel_of_text("index"),   CEL_OF_INT(3),
        cel_of_text("version"), CEL_VALUE(CEL_SEMVER, .semver = &version),
        cel_of_text("memory"),  cel_of_quantity(arena, (struct quantity){16000}),
    };
    struct cel_value domains[] = {cel_of_text("d"), map_of(fields, COUNT_OF(fields) / 2)};
    struct cel_value device[] = {cel_of_text("attributes"), map_of(domains, 1)};
    struct cel_run first = {.arena = arena, .cost_limit = COST_LIMIT};
    struct cel_run second = first;

    device[1].defaults_to_empty = true;

    struct cel_value result = cel_evaluate(program, map_of(device, 1), &first);
    ASSERT(cel_evaluate(program, map_of(device, 1), &second).type == result.type);
    ASSERT(first.cost == second.cost && first.cost <= COST_LIMIT);
    ASSERT(!first.stopped || result.type == CEL_ERROR);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error;
    struct cel_program *program =
        cel_compile(arena_copy_span(&arena, (const char *)data, size), "device", &error);

    if (program)
        evaluate_twice(program, &arena);
    cel_program_destroy(program);
    arena_deinit(&arena);
    return 0;
}
