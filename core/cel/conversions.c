/* conversions.c - from one type to another, and into and out of optionals. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/cel/functions.h"

#define NOT_CONVERTIBLE CEL_OF_ERROR("type conversion error")
#define OUT_OF_RANGE CEL_OF_ERROR("integer overflow")

enum {
    /* Formatting or reading a double takes about as long as this many nodes. */
    DOUBLE_TEXT_COST = 32
};

static struct cel_value same(const struct cel_call *call)
{
    return call->arguments[0];
}

static struct cel_value type_of(const struct cel_call *call)
{
    return CEL_VALUE(CEL_TYPE, .integer = call->arguments[0].type);
}

/* Between int and uint. The variant is the type wanted, here and in the next two. */
static struct cel_value whole_to_whole(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];

    value.type = (uint8_t)call->variant;
    return value.natural > INT64_MAX ? OUT_OF_RANGE : value;
}

static struct cel_value double_to_whole(const struct cel_call *call)
{
    double real = call->arguments[0].real;

    if (call->variant == CEL_INT)
        return real > -0x1p63 && real < 0x1p63 ? CEL_OF_INT((int64_t)real) : OUT_OF_RANGE;
    return real >= 0 && real < 0x1p64 ? CEL_VALUE(CEL_UINT, .natural = (uint64_t)real)
                                      : OUT_OF_RANGE;
}

static struct cel_value string_to_whole(const struct cel_call *call)
{
    const char *text = cel_c_text(call->run, call->arguments[0]);
    struct cel_value value = {.type = (uint8_t)call->variant};

    if (!text || !*text)
        return NOT_CONVERTIBLE;
    if (value.type == CEL_INT)
        return text_to_integer(text, &value.integer) ? value : NOT_CONVERTIBLE;
    for (; *text; text++)
        if (!text_is_digit(*text) || __builtin_mul_overflow(value.natural, 10, &value.natural) ||
            __builtin_add_overflow(value.natural, *text - '0', &value.natural))
            return NOT_CONVERTIBLE;
    return value;
}

static struct cel_value whole_to_double(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];

    return CEL_OF_DOUBLE(value.type == CEL_INT ? (double)value.integer : (double)value.natural);
}

static struct cel_value string_to_double(const struct cel_call *call)
{
    const char *text = cel_c_text(call->run, call->arguments[0]);
    char *end;

    if (!text || !*text || strpbrk(text, " \t\n\v\f\r(") ||
        !cel_charge(call->run, DOUBLE_TEXT_COST))
        return NOT_CONVERTIBLE;

    double real = strtod(text, &end);
    bool overflows = __builtin_isinf(real) && !strpbrk(text, "iI");
    return *end || overflows ? NOT_CONVERTIBLE : CEL_OF_DOUBLE(real);
}

static struct cel_value string_to_bool(const struct cel_call *call)
{
    const char *text = cel_c_text(call->run, call->arguments[0]);
    bool boolean;

    return text && text_to_boolean(text, &boolean) ? CEL_OF_BOOL(boolean) : NOT_CONVERTIBLE;
}

/* As Go's %g: the fewest digits that give the number back. */
static struct cel_value double_to_string(const struct cel_call *call)
{
    double real = call->arguments[0].real;
    char text[32];
    int decimals = 0;
    int64_t exponent;

    if (!__builtin_isfinite(real))
        return cel_of_text(real > 0 ? "+Inf" : real < 0 ? "-Inf" : "NaN");
    for (;; decimals++) {
        if (!cel_charge(call->run, 2 * DOUBLE_TEXT_COST))
            return cel_stopped(call->run);
        snprintf(text, sizeof(text), "%.*e", decimals, real);
        if (strtod(text, NULL) == real)
            break;
    }
    if (text_to_integer(strchr(text, 'e') + 1, &exponent) && exponent >= -4 && exponent < 6)
        snprintf(text, sizeof(text), "%.*f", MAXIMUM(decimals - (int)exponent, 0), real);
    return cel_of_text(arena_copy_text(call->run->arena, text));
}

static struct cel_value scalar_to_string(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];
    struct arena *arena = call->run->arena;

    if (value.type == CEL_BOOL)
        return cel_of_text(value.boolean ? "true" : "false");
    if (!cel_charge(call->run, 16))
        return cel_stopped(call->run);
    return cel_of_text(value.type == CEL_INT ? arena_printf(arena, "%" PRId64, value.integer)
                                             : arena_printf(arena, "%" PRIu64, value.natural));
}

static bool is_zero(struct cel_value value)
{
    switch (value.type) {
    case CEL_NULL:
        return true;
    case CEL_BOOL:
        return !value.boolean;
    case CEL_INT:
    case CEL_UINT:
        return !value.natural;
    case CEL_DOUBLE:
        return value.real == 0;
    case CEL_STRING:
    case CEL_LIST:
    case CEL_MAP:
        return !value.count;
    default:
        return false;
    }
}

/* The variant says whether a zero value gives none. */
static struct cel_value optional_of(const struct cel_call *call)
{
    if (!call->count || (call->variant && is_zero(call->arguments[0])))
        return CEL_NONE;
    return cel_some(call->run, call->arguments[0]);
}

static struct cel_value has_value(const struct cel_call *call)
{
    return CEL_OF_BOOL(call->arguments[0].count);
}

static struct cel_value optional_value(const struct cel_call *call)
{
    struct cel_value optional = call->arguments[0];

    return optional.count ? *optional.items : CEL_OF_ERROR("optional.none() dereference");
}

const struct cel_overload CEL_CONVERSIONS[] = {
    {"dyn", CEL_FUNCTION, "*", same, 0},
    {"type", CEL_FUNCTION, "*", type_of, 0},
    {"bool", CEL_FUNCTION, "b", same, 0},
    {"bool", CEL_FUNCTION, "s", string_to_bool, 0},
    {"int", CEL_FUNCTION, "i", same, 0},
    {"int", CEL_FUNCTION, "u", whole_to_whole, CEL_INT},
    {"int", CEL_FUNCTION, "d", double_to_whole, CEL_INT},
    {"int", CEL_FUNCTION, "s", string_to_whole, CEL_INT},
    {"uint", CEL_FUNCTION, "u", same, 0},
    {"uint", CEL_FUNCTION, "i", whole_to_whole, CEL_UINT},
    {"uint", CEL_FUNCTION, "d", double_to_whole, CEL_UINT},
    {"uint", CEL_FUNCTION, "s", string_to_whole, CEL_UINT},
    {"double", CEL_FUNCTION, "d", same, 0},
    {"double", CEL_FUNCTION, "i", whole_to_double, 0},
    {"double", CEL_FUNCTION, "u", whole_to_double, 0},
    {"double", CEL_FUNCTION, "s", string_to_double, 0},
    {"string", CEL_FUNCTION, "s", same, 0},
    {"string", CEL_FUNCTION, "b", scalar_to_string, 0},
    {"string", CEL_FUNCTION, "i", scalar_to_string, 0},
    {"string", CEL_FUNCTION, "u", scalar_to_string, 0},
    {"string", CEL_FUNCTION, "d", double_to_string, 0},
    {"optional.none", CEL_FUNCTION, "", optional_of, false},
    {"optional.of", CEL_FUNCTION, "*", optional_of, false},
    {"optional.ofNonZeroValue", CEL_FUNCTION, "*", optional_of, true},
    {"hasValue", CEL_METHOD, "o", has_value, 0},
    {"value", CEL_METHOD, "o", optional_value, 0},
    {0},
};
