/* suite.h - Check without the boilerplate: each file is a suite, and its tests add themselves.
 *
 *     TEST(gang_waits_until_every_member_fits)
 *     {
 *         ck_assert(...);
 *     }
 *
 * TEST_EACH runs its body `count` times, with the number in `_i`. */
#ifndef TEPHRA_TESTS_SUPPORT_SUITE_H
#define TEPHRA_TESTS_SUPPORT_SUITE_H

#include <check.h>
#include <stdint.h>

void suite_register(const char *file, const TTest *test, int count);
/* How many seeds a test is to run: `full` with TEPHRA_FULL=1, else `quick`, and under a sanitizer a
 * quarter of that. */
int seed_count(int quick, int full);
/* The next number, from 0 up to `count`, of the sequence that begins with a seed in *state. */
int random_below(uint64_t *state, int count);

#define TEST_EACH(name, count)                                              \
    static void name##_body(int _i);                                        \
    __attribute__((constructor)) static void name##_register(void)          \
    {                                                                       \
        static const TTest test = {#name, name##_body, __FILE__, __LINE__}; \
        suite_register(__FILE__, &test, (int)(count));                      \
    }                                                                       \
    static void name##_body(int _i __attribute__((unused)))

#define TEST(name) TEST_EACH(name, 1)

/* Fails the test with the error's message unless the call, which takes `&error`, succeeds. */
#define CHECK_OK(call, error) ck_assert_msg(call, "%s", (error).message)

#endif
