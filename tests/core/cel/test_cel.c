#include <stdio.h>
#include <string.h>

#include "core/base/buffer.h"
#include "core/cel/cel.h"
#include "tests/support/suite.h"

/* "true", "false", "other", an error's text, or "refused: " and why. */
static const char *outcome(const char *text)
{
    static char answer[600];
    struct arena arena = {0};
    struct cel_run run = {.arena = &arena, .cost_limit = 10000};
    struct error error;
    struct cel_program *program = cel_compile(text, "device", &error);

    if (program) {
        struct cel_value value =
            cel_evaluate(program, CEL_VALUE(CEL_MAP, .defaults_to_empty = true), &run);

        snprintf(answer, sizeof(answer), "%s",
                 value.type == CEL_ERROR  ? value.text
                 : value.type != CEL_BOOL ? "other"
                 : value.boolean          ? "true"
                                          : "false");
    } else {
        snprintf(answer, sizeof(answer), "refused: %s", error.message);
    }
    cel_program_destroy(program);
    arena_deinit(&arena);
    return answer;
}

static const char *const TRUTHS[] = {
    "1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 2 == -1 && 2u - 1u == 1u && 1.5 * 2.0 == 3",
    "-9223372036854775808 < 0 && 18446744073709551615u > 1 && 0x10 == 16 && .5 < 1",
    "!(1 > 2) ? 'a' < 'b' : 1 / 0 == 0",
    "'\\u00e9\\x41\\101' == \"éAA\" && r'\\n'.size() == 2 && '''a'b''' == \"a'b\" // why",
    "(1 / 0 == 0 || true) && !(1 / 0 == 0 && false) && [0, 1].exists(x, 1 / x == 1)",
    "cel.bind(a, 1, cel.bind(a, a + 1, a) + a) == 3 && cel.bind(unused, 1 / 0, true)",
    "device['x'].size() == 0 && !has(device.x.y) && !('x' in device) && has(device.x)",
    "device.x.?y.z.orValue(4) == 4 && [1][?0].optMap(x, x + 1) == optional.of(2)",
    "[?optional.none(), ?optional.ofNonZeroValue(2)] == [2] && {?'a': optional.none()} == {}",
    "[1, 2, 3].map(x, x > 1, x * 2) == [4, 6] && [1, 2].filter(x, x > 1) == [2]",
    "{'a': 1}.all(k, v, k == 'a' && v == 1) && [5, 5].existsOne(i, v, i == 1)",
    "{'a': 1}.transformMap(k, v, v + 1) == {'a': 2} && [7].transformList(i, v, i) == [0]",
    "[3, 1, 2].min() == 1 && [3, 1].max() == 3 && [1, 2].sum() == 3 && ![2, 1].isSorted()",
    "[1, 2, 1].lastIndexOf(1) == 2 && [1, 2, 1].distinct() == [1, 2] && [1, 2].last().value() == 2",
    "lists.range(4).slice(1, 3) == [1, 2] && sets.contains([1, 2], [2]) && [1] + [2] == [1, 2]",
    "!sets.equivalent([1, 2], [2]) && !sets.intersects([1], [2])",
    "'Tesla T4'.lowerAscii().matches('t[0-9]$') && !'a100'.matches('^100') && 'a'.matches('')",
    "'ab'.matches('^' + 'a') && 'né'.upperAscii() == 'Né' && 'néa'.indexOf('a') == 2",
    "'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'aé'.split('') == ['a', 'é'] && ''.split('') == []",
    "'ab'.replace('', '-') == '-a-b-' && 'aaa'.replace('a', 'b', 2) == 'bba'",
    "' \\u2003a b\\n'.trim() == 'a b' && 'héllo'.substring(1, 3) == 'él' && 'é'.charAt(1) == ''",
    "int('-4') == -4 && uint(4.9) == 4u && string(1.5) == '1.5' && string(1e21) == '1e+21'",
    "type(1) == int && type('') != int && bool('true') && double('1e3') == 1000.0",
    "quantity('40960Mi') == quantity('40Gi') && quantity('1G').isLessThan(quantity('1Gi'))",
    "quantity('1k').add(24).sub(quantity('1Ki')).compareTo(quantity('0')) == 0",
    "quantity('2k').asInteger() == 2000 && !quantity('1.5').isInteger() && !isQuantity('1 k')",
    "semver('10.0.0').isGreaterThan(semver('9.0.0')) && semver('1.2.3').minor() == 2",
    "semver('1.0.0+a') == semver('1.0.0+b') && semver('v01.2', true) == semver('1.2.0')",
    "!isSemver('1.2') && !isSemver('1.02.0') && !isSemver('1.0.0-01') && !isSemver('1-a', true)",
    "semver('1.0.0') != '1.0.0' && !('1.0.0' == semver('1.0.0'))",
    /* The order in semver.org's own example. */
    ("cel.bind(l, ['alpha', 'alpha.1', 'alpha.beta', 'beta', 'beta.2', 'beta.11', 'rc.1']"
     ".map(p, semver('1.0.0-' + p)) + [semver('1.0.0')],"
     "l.all(i, a, l.all(j, b, a.compareTo(b) == (i < j ? -1 : i > j ? 1 : 0))))"),
};

TEST(expressions_of_the_part_are_evaluated)
{
    for (size_t i = 0; i < COUNT_OF(TRUTHS); i++)
        ck_assert_msg(!strcmp(outcome(TRUTHS[i]), "true"), "%s: %s", TRUTHS[i], outcome(TRUTHS[i]));
}

static const char *const FAILURES[][2] = {
    {"1 == 2", "false"},
    {"device.x.y == 1 || false", "no such key: y"},
    {"[1][1]", "index out of bounds: 1"},
    {"9223372036854775807 + 1", "integer overflow"},
    {"18446744073709551615u * 18446744073709551615u", "integer overflow"},
    {"-9223372036854775808 / -1", "integer overflow"},
    {"1 + 'a'", "no such overload"},
    {"semver('1.0.0') == '1.0.0'", "no such overload"},
    {"quantity('4Gx')", "invalid quantity"},
    {"{1: 1, 1: 2}", "repeated key"},
    {"true || url('a').getHost() == ''", "refused: url() is not supported"},
    {"pod.name == ''", "refused: pod.name is not supported"},
    {"b'a' == b'a'", "refused: bytes are not supported at byte 0"},
    {"'a'.matches('(')", "refused: the pattern of matches() is not supported"},
    {"1 +", "refused: expected a value at byte 3"},
    {"'a", "refused: the string does not end at byte 0"},
    {"has(1)", "refused: has() needs a field at byte 6"},
};

TEST(failures_say_what_is_wrong)
{
    for (size_t i = 0; i < COUNT_OF(FAILURES); i++)
        ck_assert_str_eq(outcome(FAILURES[i][0]), FAILURES[i][1]);
}

static const char *outcome_of_nest(const char *before, int times, const char *middle,
                                   const char *after)
{
    struct buffer text = {0};

    for (int i = 0; i <= 2 * times; i++)
        buffer_append_text(&text, i < times ? before : i == times ? middle : after);

    const char *answer = outcome(buffer_text(&text));
    buffer_deinit(&text);
    return answer;
}

TEST(length_and_depth_are_limited_but_a_long_chain_of_alternatives_is_not)
{
    ck_assert_str_eq(outcome_of_nest("(", 90, "true", ")"), "true");
    ck_assert(strstr(outcome_of_nest("(", 5000, "true", ")"), "nested too deeply"));
    ck_assert(strstr(outcome_of_nest("1+", 5000, "1", ""), "nested too deeply"));
    ck_assert(strstr(outcome_of_nest("", 5000, "device", ".a"), "nested too deeply"));
    ck_assert(strstr(outcome_of_nest(" ", CEL_LENGTH_LIMIT, "true", ""), "bytes long"));
    ck_assert_str_eq(outcome_of_nest("1 == 2 || ", 1000, "true", ""), "true");
}

/* Each would take years, or all the memory there is. No operator hides that it was stopped. */
TEST(cost_is_limited)
{
    static const char *const NESTS[][3] = {
        {"[1, 2, 3, 4].all(x, ", "true", ") || true"},
        {"", "['ab']", ".map(s, s + s + s + s)"},
        {"", "[[1]]", ".map(l, l + l + l + l)"},
        {"", "['ab']", ".map(s, s.replace('', s))"},
        {"[1].all(a, [1].all(b, ", "lists.range(9223372036854775807) == []", "))"},
    };

    for (size_t i = 0; i < COUNT_OF(NESTS); i++)
        ck_assert_str_eq(outcome_of_nest(NESTS[i][0], 40, NESTS[i][1], NESTS[i][2]),
                         "cost limit exceeded");
    ck_assert_str_eq(outcome("[[1]].map(l, [l, l, l, l, l, l, l, l, l]).map(l, [l, l, l, l, l, l])"
                             ".map(l, [l, l, l, l, l, l, l, l, l]).map(l, [l, l, l, l, l, l, l])"
                             ".map(l, [l, l, l, l, l, l, l, l, l]).all(l, l == l)"),
                     "cost limit exceeded");
}
