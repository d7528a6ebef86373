#include "tests/support/suite.h"

#include <stdlib.h>

#include "core/base/text.h"

/* Only against a hang: no test judges speed. */
enum {
    TIMEOUT_SECONDS = 300
};

static SRunner *runner;

void suite_register(const char *file, const TTest *test, int count)
{
    static const char *current_file;
    static TCase *current_case;

    if (!current_file || !text_equal(file, current_file)) {
        Suite *suite = suite_create(strrchr(file, '/') + 1);

        current_file = file;
        current_case = tcase_create("all");
        tcase_set_timeout(current_case, TIMEOUT_SECONDS);
        suite_add_tcase(suite, current_case);
        if (runner)
            srunner_add_suite(runner, suite);
        else
            runner = srunner_create(suite);
    }
    tcase_add_loop_test(current_case, test, 0, count);
}

int seed_count(int quick, int full)
{
#ifdef TEPHRA_SANITIZED
    quick = (quick + 3) / 4;
#endif
    return getenv("TEPHRA_FULL") ? full : quick;
}

int random_below(uint64_t *state, int count)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((*state >> 33) % (uint64_t)count);
}

int main(void)
{
    srunner_run_all(runner, CK_ENV);

    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
