/* evaluate.c - evaluates CEL expressions for conformance.py.
 *
 * It reads expressions that each end in a NUL, and writes a line of JSON for each: a value as
 * [type, content], with strings in hex, or ["refused", why] if it does not compile. */
#include <inttypes.h>
#include <stdio.h>

#include "core/cel/cel.h"

static void print_hex(const char *text, size_t size)
{
    putchar('"');
    for (size_t i = 0; i < size; i++)
        printf("%02x", (unsigned char)text[i]);
    putchar('"');
}

static void print_value(struct cel_value value)
{
    printf("[\"%s\",", cel_type_name(value.type));
    if (value.type == CEL_LIST || value.type == CEL_MAP || value.type == CEL_OPTIONAL) {
        putchar('[');
        for (uint32_t i = 0; i < value.count << (value.type == CEL_MAP); i++) {
            fputs(i ? "," : "", stdout);
            print_value(value.items[i]);
        }
        putchar(']');
    } else if (value.type == CEL_STRING) {
        print_hex(value.text, value.count);
    } else if (value.type == CEL_TYPE) {
        printf("\"%s\"", cel_type_name((enum cel_type)value.integer));
    } else if (value.type == CEL_DOUBLE) {
        printf("\"%a\"", value.real);
    } else if (value.type == CEL_UINT) {
        printf("%" PRIu64, value.natural);
    } else if (value.type == CEL_INT) {
        printf("%" PRId64, value.integer);
    } else {
        printf("%d", value.type == CEL_BOOL && value.boolean);
    }
    putchar(']');
}

int main(void)
{
    struct arena arena = {0};
    char *text = NULL;
    size_t capacity = 0;

    while (getdelim(&text, &capacity, '\0', stdin) > 0) {
        struct cel_run run = {.arena = &arena, .cost_limit = 1000000};
        struct error error;
        struct cel_program *program = cel_compile(text, "device", &error);

        if (program)
            print_value(cel_evaluate(program, (struct cel_value){0}, &run));
        else
            printf("[\"refused\",\"%s\"]", error.message);
        putchar('\n');
        cel_program_destroy(program);
        arena_reset(&arena);
    }
    free(text);
    arena_deinit(&arena);
    return 0;
}
