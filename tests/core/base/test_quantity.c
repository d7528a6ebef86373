#include "core/base/quantity.h"
#include "tests/support/suite.h"

static const struct {
    const char *text;
    int64_t milli;
    int64_t units;
} VALID[] = {
    {"250m", 250, 1},
    {"2.25", 2250, 3},
    {"-2.25", -2250, -3},
    {"3n", 1, 1},
    {"0.3Gi", 322122547200, 322122548},
    {"12e2", 1200000, 1200},
    {"1e-999999999999", 1, 1},
    {"9Ei", INT64_MAX, INT64_MAX},
    {"5e40", INT64_MAX, INT64_MAX},
    {"1.00000000000000000000000000000000000000001", 1001, 2},
    {" 4k ", 4000000, 4000},
    {"k", 0, 0},
};

TEST_EACH(a_quantity_rounds_away_from_zero_and_saturates, COUNT_OF(VALID))
{
    struct quantity quantity;

    ck_assert(quantity_parse(VALID[_i].text, &quantity));
    ck_assert_int_eq(quantity_milli(quantity), VALID[_i].milli);
    ck_assert_int_eq(quantity_units(quantity), VALID[_i].units);
}

static const char *const INVALID[] = {"", "4Gx", "4K", "4 Gi", "4e", "4e2m", "1.2.3", "Pi", "0x4"};

TEST_EACH(other_text_is_no_quantity, COUNT_OF(INVALID))
{
    struct quantity quantity;

    ck_assert(!quantity_parse(INVALID[_i], &quantity));
}

TEST(the_canonical_form_has_the_largest_whole_suffix)
{
    ck_assert_str_eq(quantity_format((struct quantity){1500}, false).text, "1500m");
    ck_assert_str_eq(quantity_format((struct quantity){2000000}, false).text, "2k");
    ck_assert_str_eq(quantity_format((struct quantity){1610612736000}, true).text, "1536Mi");
    ck_assert_str_eq(quantity_format((struct quantity){1000000}, true).text, "1k");
    ck_assert_str_eq(quantity_format((struct quantity){0}, true).text, "0");
}
