/* operators.c - arithmetic, comparison and membership. */
#include <string.h>

#include "core/cel/functions.h"

enum {
    IF_BELOW = 1,
    IF_SAME = 2,
    IF_ABOVE = 4,
};

static struct cel_value whole_of_type(uint8_t type, int128 number)
{
    if (type == CEL_INT && number >= INT64_MIN && number <= INT64_MAX)
        return CEL_OF_INT((int64_t)number);
    if (type == CEL_UINT && number >= 0 && number <= UINT64_MAX)
        return CEL_VALUE(CEL_UINT, .natural = (uint64_t)number);
    return CEL_OF_ERROR("integer overflow");
}

static struct cel_value calculate_whole(int symbol, uint8_t type, int128 left, int128 right)
{
    switch (symbol) {
    case '+':
        return whole_of_type(type, left + right);
    case '-':
        return whole_of_type(type, left - right);
    case '*':
        /* The product of two large uints does not fit even an int128. */
        if (type == CEL_UINT && right && left > UINT64_MAX / right)
            return CEL_OF_ERROR("integer overflow");
        return whole_of_type(type, left * right);
    default:
        if (!right)
            return CEL_OF_ERROR(symbol == '/' ? "division by zero" : "modulus by zero");
        if (symbol == '/' || (left == INT64_MIN && right == -1))
            return whole_of_type(type, left / right);
        return whole_of_type(type, left % right);
    }
}

static struct cel_value calculate(int symbol, struct cel_value left, struct cel_value right)
{
    if (left.type != right.type)
        return CEL_NO_OVERLOAD;
    if (left.type == CEL_INT)
        return calculate_whole(symbol, CEL_INT, left.integer, right.integer);
    if (left.type == CEL_UINT)
        return calculate_whole(symbol, CEL_UINT, left.natural, right.natural);
    if (left.type != CEL_DOUBLE || symbol == '%')
        return CEL_NO_OVERLOAD;
    return CEL_OF_DOUBLE(symbol == '+'   ? left.real + right.real
                         : symbol == '-' ? left.real - right.real
                         : symbol == '*' ? left.real * right.real
                                         : left.real / right.real);
}

struct cel_value cel_add_numbers(struct cel_value left, struct cel_value right)
{
    return calculate('+', left, right);
}

static struct cel_value arithmetic(const struct cel_call *call)
{
    return calculate(call->variant, call->arguments[0], call->arguments[1]);
}

static struct cel_value negate(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];

    if (value.type == CEL_BOOL)
        return CEL_OF_BOOL(!value.boolean);
    return value.type == CEL_INT ? whole_of_type(CEL_INT, -(int128)value.integer)
                                 : CEL_OF_DOUBLE(-value.real);
}

/* Of two strings or two lists. The variant is the size of an element. */
static struct cel_value concatenate(const struct cel_call *call)
{
    struct cel_value left = call->arguments[0];
    struct cel_value right = call->arguments[1];
    size_t left_size = left.count * (size_t)call->variant;
    size_t right_size = right.count * (size_t)call->variant;

    if (!left_size || !right_size)
        return left_size ? left : right;
    if (!cel_charge_bytes(call->run, left_size + right_size))
        return cel_stopped(call->run);

    char *both = ARENA_ARRAY(call->run->arena, char, left_size + right_size);
    memcpy(both, left.text, left_size);
    memcpy(both + left_size, right.text, right_size);
    return CEL_VALUE(left.type, .count = left.count + right.count, .text = both);
}

static struct cel_value equals(const struct cel_call *call)
{
    struct cel_value left = call->arguments[0];
    struct cel_value right = call->arguments[1];

    /* In Kubernetes these two types refuse ==, though not !=, with another type on the right. */
    if (call->variant && (left.type == CEL_QUANTITY || left.type == CEL_SEMVER) &&
        right.type != left.type && right.type != CEL_NULL)
        return CEL_NO_OVERLOAD;
    return CEL_OF_BOOL(cel_equal(call->run, left, right) == call->variant);
}

static struct cel_value relation(const struct cel_call *call)
{
    enum cel_order order = cel_compare(call->run, call->arguments[0], call->arguments[1]);

    if (order == CEL_INCOMPARABLE)
        return CEL_NO_OVERLOAD;
    if (order == CEL_UNORDERED)
        return CEL_OF_ERROR("NaN values cannot be ordered");
    return CEL_OF_BOOL(call->variant & 1 << (order - CEL_BELOW));
}

static struct cel_value is_in(const struct cel_call *call)
{
    struct cel_value item = call->arguments[0];
    struct cel_value range = call->arguments[1];

    return CEL_OF_BOOL(range.type == CEL_LIST ? cel_list_has(call->run, range, item)
                                              : cel_map_find(call->run, range, item) != NULL);
}

const struct cel_overload CEL_OPERATORS[] = {
    {"+", CEL_FUNCTION, "ss", concatenate, 1},
    {"+", CEL_FUNCTION, "ll", concatenate, sizeof(struct cel_value)},
    {"+", CEL_FUNCTION, "**", arithmetic, '+'},
    {"-", CEL_FUNCTION, "**", arithmetic, '-'},
    {"*", CEL_FUNCTION, "**", arithmetic, '*'},
    {"/", CEL_FUNCTION, "**", arithmetic, '/'},
    {"%", CEL_FUNCTION, "**", arithmetic, '%'},
    {"-", CEL_FUNCTION, "i", negate, 0},
    {"-", CEL_FUNCTION, "d", negate, 0},
    {"!", CEL_FUNCTION, "b", negate, 0},
    {"==", CEL_FUNCTION, "**", equals, true},
    {"!=", CEL_FUNCTION, "**", equals, false},
    {"<", CEL_FUNCTION, "**", relation, IF_BELOW},
    {"<=", CEL_FUNCTION, "**", relation, IF_BELOW | IF_SAME},
    {">", CEL_FUNCTION, "**", relation, IF_ABOVE},
    {">=", CEL_FUNCTION, "**", relation, IF_ABOVE | IF_SAME},
    {"in", CEL_FUNCTION, "*l", is_in, 0},
    {"in", CEL_FUNCTION, "*m", is_in, 0},
    {0},
};
