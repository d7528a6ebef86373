/* TEPHRA_FULL=1 runs the full counts. TEPHRA_SEED=N runs that seed alone, and prints its story.
 * TEPHRA_SEEDS=FIRST-LAST runs only those seeds. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "tests/faults/faults.h"
#include "tests/support/suite.h"

enum {
    QUICK_SEEDS = 50,
    FULL_SEEDS = 100000,
    SEEDS_PER_BLOCK = 500,
    FULL_SWEEPS = 5,
};

static bool chosen_seed(int64_t *seed)
{
    const char *text = getenv("TEPHRA_SEED");

    return text && text_to_integer(text, seed);
}

/* How many times a test runs. */
static int share(int quick, int full)
{
    return getenv("TEPHRA_SEED") || getenv("TEPHRA_SEEDS") ? 0
           : getenv("TEPHRA_FULL")                         ? full
                                                           : quick;
}

static struct result then_promises_hold(struct fault_plan plan)
{
    struct result result = faults_run(&plan);

    fflush(stdout);
    ck_assert_msg(!result.broken, "seed %" PRIu64 ", crash point %" PRId64 ", recovery %d: %s: %s",
                  plan.seed, plan.crash_point, plan.recovery, PROMISE_NAMES[result.broken],
                  result.message);
    return result;
}

TEST_EACH(the_chosen_seed_breaks_no_promise, getenv("TEPHRA_SEED") != NULL)
{
    int64_t seed;

    ck_assert_msg(chosen_seed(&seed), "TEPHRA_SEED is not a number");
    then_promises_hold((struct fault_plan){(uint64_t)seed, .verbose = true});
}

static struct counters then_seeds_hold(uint64_t first, uint64_t last)
{
    struct counters total = {0};
    int broken = 0;

    for (uint64_t seed = first; seed <= last; seed++) {
        struct result result = faults_run(&(struct fault_plan){.seed = seed});

        if (result.broken)
            printf("seed %" PRIu64 ": %s: %s\n", seed, PROMISE_NAMES[result.broken],
                   result.message);
        broken += result.broken != PROMISE_NONE;
#define ADD(name) total.name += result.counters.name;
        FAULT_COUNTERS(ADD)
    }
    printf("seeds %" PRIu64 "-%" PRIu64 ":", first, last);
#define PRINT(name) printf(" %s=%" PRId64, #name, total.name);
    FAULT_COUNTERS(PRINT)
    putchar('\n');
    fflush(stdout);
    ck_assert_msg(!broken, "%d seeds break a promise", broken);
    return total;
}

TEST_EACH(the_chosen_seeds_break_no_promise, getenv("TEPHRA_SEEDS") != NULL)
{
    struct arena arena = {0};
    const char *range = getenv("TEPHRA_SEEDS");
    struct text_list ends = text_split(&arena, range ? range : "", '-');
    int64_t first = 0;
    int64_t last = 0;

    ck_assert_msg(ends.count == 2 && text_to_integer(ends.items[0], &first) &&
                      text_to_integer(ends.items[1], &last),
                  "TEPHRA_SEEDS is not FIRST-LAST");
    arena_deinit(&arena);
    then_seeds_hold((uint64_t)first, (uint64_t)last);
}

TEST_EACH(random_faults_break_no_promise, share(1, FULL_SEEDS / SEEDS_PER_BLOCK))
{
    uint64_t first = 1 + (uint64_t)_i * SEEDS_PER_BLOCK;
    struct counters total =
        then_seeds_hold(first, first + (uint64_t)share(QUICK_SEEDS, SEEDS_PER_BLOCK) - 1);

#define MUST_OCCUR(name) ck_assert_msg(total.name > 0, "these seeds had no " #name);
    FAULT_COUNTERS(MUST_OCCUR)
}

/* Each of these once broke a promise. They tell the same story only while the loop's timing stays.
 */
static const uint64_t HARD_SEEDS[] = {1058, 15315, 42904, 50014, 56510, 59676, 69167, 70565, 74248};

TEST_EACH(seeds_that_found_a_fault_break_no_promise,
          share(COUNT_OF(HARD_SEEDS), COUNT_OF(HARD_SEEDS)))
{
    then_promises_hold((struct fault_plan){.seed = HARD_SEEDS[_i]});
}

TEST_EACH(a_crash_at_any_commit_or_request_breaks_no_promise, share(3, 3 * FULL_SWEEPS))
{
    struct fault_plan plan = {.seed = 1 + (uint64_t)_i / 3,
                              .crash_point = -1,
                              .recovery = (enum recovery)(RECOVERY_OWN_JOURNAL + _i % 3)};
    int64_t points = then_promises_hold(plan).counters.points;

    /* The quick share is a sample of the points. */
    for (plan.crash_point = 1 + share(13 * _i, 0); plan.crash_point <= points;
         plan.crash_point += share(41, 1))
        ck_assert_int_eq(then_promises_hold(plan).counters.crashes, 1);
    ck_assert_int_gt(points, 20);
    printf("seed %" PRIu64 ", recovery %d: points=%" PRId64 "\n", plan.seed, plan.recovery, points);
    fflush(stdout);
}

TEST_EACH(a_seed_reproduces_its_run, share(3, 50))
{
    struct fault_plan plan = {.seed = 1 + (uint64_t)_i};
    uint64_t trace = then_promises_hold(plan).trace;

    ck_assert_uint_eq(then_promises_hold(plan).trace, trace);
    plan.seed += FULL_SEEDS;
    ck_assert_uint_ne(then_promises_hold(plan).trace, trace);
}

static void then_some_seed_breaks(enum sabotage sabotage, enum checked_promise promise)
{
    struct fault_plan plan = {.sabotage = sabotage};

    if (sabotage == SABOTAGE_HALF_GANG || sabotage == SABOTAGE_LATE_WRITES)
        plan.recovery = RECOVERY_EMPTY_JOURNAL;
    for (plan.seed = 1; plan.seed <= FULL_SEEDS; plan.seed++)
        if (faults_run(&plan).broken == promise) {
            printf("sabotage: seed %" PRIu64 " breaks \"%s\"\n", plan.seed, PROMISE_NAMES[promise]);
            fflush(stdout);
            plan.sabotage = SABOTAGE_NONE;
            then_promises_hold(plan);
            return;
        }
    ck_abort_msg("no seed breaks \"%s\"", PROMISE_NAMES[promise]);
}

TEST_EACH(it_fails_without_the_write_ahead_rule, share(1, 1))
{
    then_some_seed_breaks(SABOTAGE_WRITE_AHEAD, PROMISE_WRITE_AHEAD);
}

TEST_EACH(it_fails_without_the_half_gang_rule, share(1, 1))
{
    then_some_seed_breaks(SABOTAGE_HALF_GANG, PROMISE_WHOLE_GANGS);
}

TEST_EACH(it_fails_if_a_new_leader_does_not_wait_for_late_writes, share(1, 1))
{
    then_some_seed_breaks(SABOTAGE_LATE_WRITES, PROMISE_NO_OVERBOOKING);
}

TEST_EACH(it_fails_if_a_frozen_connection_is_kept, share(1, 1))
{
    then_some_seed_breaks(SABOTAGE_NO_RESET, PROMISE_COMES_TO_REST);
}
