/* queue_checks.h - what the tests of the queue plugins ask of a scenario's last cycle. */
#ifndef TEPHRA_TESTS_CORE_PLUGINS_QUEUE_CHECKS_H
#define TEPHRA_TESTS_CORE_PLUGINS_QUEUE_CHECKS_H

#include "tests/support/scenario.h"

/* The subjects of the decisions of that type, in order, with spaces between. */
const char *decided_names(struct scenario *scenario, enum decision_type type);
#define then_names_are(scenario, type, expected) \
    ck_assert_str_eq(decided_names(scenario, DECISION_##type), expected)

int binds_of_job(const struct scenario *scenario, const char *job);
#define then_job_binds(scenario, job, count) ck_assert_int_eq(binds_of_job(scenario, job), count)

/* From the scenario's start; 0 for none. */
#define then_deadline_is(scenario, offset_ms)         \
    ck_assert_int_eq((scenario)->verdict.deadline_ms, \
                     (offset_ms) ? SCENARIO_START_MS + (offset_ms) : 0)

/* Must come before the cycle whose gauges are read. */
void given_queue_gauges(struct scenario *scenario);
double queue_gauge(const struct scenario *scenario, const char *name, const char *queue);
#define then_gauge_is(scenario, name, queue, value) \
    ck_assert_double_eq(queue_gauge(scenario, name, queue), value)

/* Loads a conf, unless it is invalid, and returns the first thing that checking it says, advice
 * aside: "error: ...", "ignored: ..." or "". */
const char *load_doubtful_conf(struct scenario *scenario, const char *actions, const char *tiers);

#endif
