/* kubernetes.c - the two types that Kubernetes adds for devices: quantities and versions. */
#include <string.h>

#include "core/cel/functions.h"

/* A sum beyond this could leave an int128 after a few more additions. */
#define MILLI_LIMIT ((int128)1 << 120)

/* The variant says whether only to test the text, here and in the next. */
static struct cel_value to_quantity(const struct cel_call *call)
{
    const char *text = cel_c_text(call->run, call->arguments[0]);
    struct quantity quantity;
    bool valid = text && cel_charge(call->run, 4) && !strpbrk(text, " \t\r\n") &&
                 quantity_parse(text, &quantity);

    if (call->variant)
        return CEL_OF_BOOL(valid);
    return valid ? cel_of_quantity(call->run->arena, quantity) : CEL_OF_ERROR("invalid quantity");
}

static struct cel_value to_semver(const struct cel_call *call)
{
    const char *text = cel_c_text(call->run, call->arguments[0]);
    struct semver *version = ARENA_NEW(call->run->arena, struct semver);

    if (text && call->count == 2 && call->arguments[1].boolean && cel_charge(call->run, 16))
        text = semver_normalize(call->run->arena, text);

    bool valid = text && cel_charge(call->run, 4) && semver_parse(text, version);
    if (call->variant)
        return CEL_OF_BOOL(valid);
    return valid ? CEL_VALUE(CEL_SEMVER, .semver = version) : CEL_OF_ERROR("invalid version");
}

/* The variant is the order to test for, or 0 to return the order. */
static struct cel_value compare_to(const struct cel_call *call)
{
    struct cel_value left = call->arguments[0];
    struct cel_value right = call->arguments[1];

    if (left.type == CEL_SEMVER && !cel_charge(call->run, left.semver->prerelease_size / 4))
        return cel_stopped(call->run);

    int order = left.type == CEL_SEMVER ? semver_compare(left.semver, right.semver)
                                        : COMPARE(left.quantity->milli, right.quantity->milli);
    return call->variant ? CEL_OF_BOOL(order == call->variant) : CEL_OF_INT(order);
}

static struct cel_value version_number(const struct cel_call *call)
{
    return CEL_OF_INT((int64_t)call->arguments[0].semver->numbers[call->variant]);
}

static struct cel_value sign(const struct cel_call *call)
{
    return CEL_OF_INT(COMPARE(call->arguments[0].quantity->milli, 0));
}

/* The variant says whether only to test. */
static struct cel_value as_integer(const struct cel_call *call)
{
    int128 milli = call->arguments[0].quantity->milli;
    bool fits = milli % 1000 == 0 && saturate(milli / 1000) == milli / 1000;

    if (call->variant)
        return CEL_OF_BOOL(fits);
    return fits ? CEL_OF_INT((int64_t)(milli / 1000))
                : CEL_OF_ERROR("cannot convert value to integer");
}

static struct cel_value as_double(const struct cel_call *call)
{
    return CEL_OF_DOUBLE((double)call->arguments[0].quantity->milli / 1000);
}

/* The variant is the sign of the second operand. */
static struct cel_value add(const struct cel_call *call)
{
    struct cel_value right = call->arguments[1];
    int128 change = right.type == CEL_INT ? (int128)right.integer * 1000 : right.quantity->milli;
    int128 milli = call->arguments[0].quantity->milli + (call->variant > 0 ? change : -change);

    if (milli > MILLI_LIMIT || milli < -MILLI_LIMIT)
        return CEL_OF_ERROR("quantity overflow");
    return cel_of_quantity(call->run->arena, (struct quantity){milli});
}

const struct cel_overload CEL_KUBERNETES_FUNCTIONS[] = {
    {"quantity", CEL_FUNCTION, "s", to_quantity, false},
    {"isQuantity", CEL_FUNCTION, "s", to_quantity, true},
    {"sign", CEL_EITHER, "q", sign, 0},
    {"isInteger", CEL_METHOD, "q", as_integer, true},
    {"asInteger", CEL_METHOD, "q", as_integer, false},
    {"asApproximateFloat", CEL_METHOD, "q", as_double, 0},
    {"add", CEL_METHOD, "qq", add, 1},
    {"add", CEL_METHOD, "qi", add, 1},
    {"sub", CEL_METHOD, "qq", add, -1},
    {"sub", CEL_METHOD, "qi", add, -1},
    {"compareTo", CEL_METHOD, "qq", compare_to, 0},
    {"isLessThan", CEL_METHOD, "qq", compare_to, CEL_BELOW},
    {"isGreaterThan", CEL_METHOD, "qq", compare_to, CEL_ABOVE},
    {"semver", CEL_FUNCTION, "s", to_semver, false},
    {"semver", CEL_FUNCTION, "sb", to_semver, false},
    {"isSemver", CEL_FUNCTION, "s", to_semver, true},
    {"isSemver", CEL_FUNCTION, "sb", to_semver, true},
    {"major", CEL_METHOD, "v", version_number, 0},
    {"minor", CEL_METHOD, "v", version_number, 1},
    {"patch", CEL_METHOD, "v", version_number, 2},
    {"compareTo", CEL_METHOD, "vv", compare_to, 0},
    {"isLessThan", CEL_METHOD, "vv", compare_to, CEL_BELOW},
    {"isGreaterThan", CEL_METHOD, "vv", compare_to, CEL_ABOVE},
    {0},
};
