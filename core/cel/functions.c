#include "core/cel/functions.h"

#include "core/base/text.h"

static const struct cel_overload *const TABLES[] = {
    CEL_OPERATORS,      CEL_CONVERSIONS,          CEL_STRING_FUNCTIONS,
    CEL_LIST_FUNCTIONS, CEL_KUBERNETES_FUNCTIONS,
};

struct cel_overloads cel_overloads_find(struct arena *arena, const char *name, enum cel_style style,
                                        uint32_t argument_count)
{
    struct cel_overloads found = {0};

    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const struct cel_overload *row = TABLES[i]; row->name; row++)
            if (row->style & style && text_equal(row->name, name) &&
                strlen(row->signature) == argument_count)
                ARENA_PUSH(arena, &found, row);
    return found;
}

static bool suits(const char *signature, const struct cel_call *call)
{
    static const char LETTERS[CEL_ERROR] = {
        [CEL_BOOL] = 'b',     [CEL_INT] = 'i',    [CEL_UINT] = 'u', [CEL_DOUBLE] = 'd',
        [CEL_STRING] = 's',   [CEL_LIST] = 'l',   [CEL_MAP] = 'm',  [CEL_OPTIONAL] = 'o',
        [CEL_QUANTITY] = 'q', [CEL_SEMVER] = 'v',
    };

    for (uint32_t i = 0; i < call->count; i++)
        if (signature[i] != '*' && signature[i] != LETTERS[call->arguments[i].type])
            return false;
    return true;
}

struct cel_value cel_overloads_call(const struct cel_overloads *overloads, struct cel_call *call)
{
    ARRAY_EACH (row, overloads) {
        if (suits((*row)->signature, call)) {
            call->variant = (*row)->variant;
            return (*row)->function(call);
        }
    }
    return CEL_NO_OVERLOAD;
}
