#include "conf/flags.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tests/support/suite.h"

#define NOW_MS (100 * DAY_MS)

enum colour {
    RED,
    GREEN
};

static struct flag_values {
    bool on;
    const char *name;
    enum colour colour;
    int64_t level, wait_ms, size_bytes, since_ms;
    double rate;
    struct text_list list, repeated;
} sample;

static const struct flag flags[] = {
    {"dry-run", FLAG_BOOLEAN(struct flag_values, on)},
    {"name", FLAG_TEXT(struct flag_values, name), .letter = 'n', .initial = "default"},
    {"colour", FLAG_CHOICE(struct flag_values, colour, "red", "green")},
    {"v", FLAG_INTEGER(struct flag_values, level), .letter = 'v'},
    {"wait", FLAG_DURATION(struct flag_values, wait_ms), .initial = "1s", .minimum = 1},
    {"size", FLAG_SIZE(struct flag_values, size_bytes)},
    {"since", FLAG_TIME(struct flag_values, since_ms)},
    {"rate", FLAG_REAL(struct flag_values, rate)},
    {"list", FLAG_LIST(struct flag_values, list)},
    {"repeated", FLAG_REPEATED(struct flag_values, repeated), .initial = "first"},
    {"unused", .type = FLAG_TYPE_INTEGER, .discard = true},
};

static struct arena arena;
static struct flag_result result;
static struct error error;

static bool parse_by(const struct flag_table *table, const char *line)
{
    struct text_list words = text_split(&arena, line, ' ');
    struct flag_binding_list bindings = {&(struct flag_binding){table, &sample}, 1, 1};

    sample = (struct flag_values){0};
    return flags_parse(&arena, &bindings, &words, NOW_MS, &result, &error);
}

static bool parse(const char *line)
{
    return parse_by(&(struct flag_table)FLAG_TABLE("", flags), line);
}

static const char *const spellings[] = {"--name=x", "--name x", "-name=x", "-name x",
                                        "-n x",     "-nx",      "-n=x",    "--name=y -n x"};

TEST_EACH(every_spelling_gives_the_value, COUNT_OF(spellings))
{
    CHECK_OK(parse(spellings[_i]), error);
    ck_assert_str_eq(sample.name, "x");
    ck_assert_uint_eq(result.operands.count, 0);
    ck_assert_uint_eq(result.given.count, 1);
}

TEST(defaults_apply_without_counting_as_given)
{
    CHECK_OK(parse("--colour green --rate=2.5 -v=3 --unused=7"), error);
    ck_assert_str_eq(sample.name, "default");
    ck_assert_int_eq(sample.wait_ms, 1000);
    ck_assert(sample.colour == GREEN && sample.rate == 2.5 && sample.level == 3 && !sample.on);
    ck_assert(!text_list_has(&result.given, "name"));
    ck_assert(text_list_has(&result.given, "unused"));
}

TEST(a_boolean_takes_a_value_only_after_an_equals_sign)
{
    CHECK_OK(parse("--dry_run false"), error);
    ck_assert(sample.on);
    ck_assert_str_eq(result.operands.items[0], "false");
    CHECK_OK(parse("--dry-run --dry-run=False"), error);
    ck_assert(!sample.on);
}

TEST(operands_stand_anywhere_and_two_dashes_end_the_flags)
{
    CHECK_OK(parse("a - --name --b -- --dry-run"), error);
    ck_assert_str_eq(sample.name, "--b");
    ck_assert_uint_eq(result.operands.count, 3);
    ck_assert_str_eq(result.operands.items[1], "-");
    ck_assert_str_eq(result.operands.items[2], "--dry-run");
}

TEST(a_list_splits_at_commas_and_a_repeated_flag_does_not)
{
    CHECK_OK(parse("--list=a,b, --list c --repeated=a,b --repeated c"), error);
    ck_assert_uint_eq(sample.list.count, 3);
    ck_assert_str_eq(sample.list.items[2], "c");
    ck_assert_uint_eq(sample.repeated.count, 2);
    ck_assert_str_eq(sample.repeated.items[0], "a,b");
}

static const struct {
    const char *line;
    const int64_t *member;
    int64_t value;
} amounts[] = {
    {"--wait=250ms", &sample.wait_ms, 250},
    {"--wait=7d", &sample.wait_ms, 7 * DAY_MS},
    {"--wait=1.5d", &sample.wait_ms, 36 * HOUR_MS},
    {"--wait=1d2h30m", &sample.wait_ms, 26 * HOUR_MS + 30 * MINUTE_MS},
    {"--size=0", &sample.size_bytes, 0},
    {"--size=64KiB", &sample.size_bytes, 65536},
    {"--size=2KB", &sample.size_bytes, 2000},
    {"--size=1.5Gi", &sample.size_bytes, INT64_C(3) << 29},
    {"--since=1970-01-02T01:00:00+01:00", &sample.since_ms, DAY_MS},
    {"--since=1970-01-03", &sample.since_ms, 2 * DAY_MS},
    {"--since=2h", &sample.since_ms, NOW_MS - 2 * HOUR_MS},
    {"--since=999d", &sample.since_ms, 0},
};

TEST_EACH(durations_sizes_and_times_are_read_as_people_write_them, COUNT_OF(amounts))
{
    CHECK_OK(parse(amounts[_i].line), error);
    ck_assert_int_eq(*amounts[_i].member, amounts[_i].value);
}

static const char *const mistakes[][2] = {
    {"--color=red", "unknown flag --color; did you mean --colour?"},
    {"--token=secret", "unknown flag --token"},
    {"-x", "unknown flag -x"},
    {"--name", "--name needs a value"},
    {"--colour=blue", "--colour: \"blue\" is not one of red|green"},
    {"--dry-run=yes", "--dry-run: \"yes\" is not true or false"},
    {"-v=9223372036854775808", "is not a whole number"},
    {"-v=-1", "--v must be at least 0"},
    {"--unused=x", "is not a whole number"},
    {"--rate=nan", "is not a number"},
    {"--rate=", "is not a number"},
    {"--wait=0", "--wait must be at least 1ms"},
    {"--wait=5", "is not a duration"},
    {"--wait=d", "is not a duration"},
    {"--wait=1d-1h", "is not a duration"},
    {"--wait=999999999999999999d", "is not a duration"},
    {"--size=500m", "is not a size"},
    {"--size=B", "is not a size"},
    {"--size=-1Gi", "--size must be at least 0"},
    {"--since=2026-02-30", "is not a time"},
    {"--since=-2h", "is not a time"},
};

TEST_EACH(a_mistake_is_named, COUNT_OF(mistakes))
{
    ck_assert_msg(!parse(mistakes[_i][0]), "%s was accepted", mistakes[_i][0]);
    ck_assert_int_eq(error.kind, ERROR_USAGE);
    ck_assert_msg(strstr(error.message, mistakes[_i][1]), "%s", error.message);
    ck_assert_ptr_null(strstr(error.message, "secret"));
}

TEST(a_required_flag_must_be_given)
{
    static const struct flag out[] = {
        {"out", FLAG_TEXT(struct flag_values, name), .value_name = "FILE", .required = true}};
    const struct flag_table table = FLAG_TABLE("", out);

    CHECK_OK(parse_by(&table, "--out a"), error);
    ck_assert(!parse_by(&table, "a"));
    ck_assert_str_eq(error.message, "--out FILE is required");
}
