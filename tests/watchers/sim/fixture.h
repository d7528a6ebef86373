/* fixture.h - the embedded cluster without a scheduler: the test plays that part. */
#ifndef TEPHRA_TESTS_WATCHERS_SIM_FIXTURE_H
#define TEPHRA_TESTS_WATCHERS_SIM_FIXTURE_H

#include "tests/support/suite.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"
#include "watchers/sim/sim.h"

/* Each begins a document. Go on with the rest of the metadata, its brace, and the other fields. */
#define OBJECT(version, kind) "\n---\napiVersion: " version "\nkind: " kind "\nmetadata: {name: "
#define POD OBJECT("v1", "Pod")
#define VOLCANO_JOB OBJECT("batch.volcano.sh/v1alpha1", "Job")
#define PRIORITY_CLASS OBJECT("scheduling.k8s.io/v1", "PriorityClass")
#define QUEUE OBJECT("scheduling.volcano.sh/v1beta1", "Queue")
#define ONE_CPU "containers: [{name: c, resources: {requests: {cpu: 1}}}]"

/* One scenario runs at a time, from 2026-01-01T00:00:00Z unless it says otherwise. */
struct sim *given_scenario(const char *text);
const char *refusal_of(const char *text);
/* Plays every tick up to that second. */
void when_clock_reaches(int64_t second);

/* In the namespace default; NULL if it is absent. It lasts as long as the scenario. */
const struct doc *object_of(unsigned kind, const char *name);
/* In order of creation. */
const char *name_at(unsigned kind, uint32_t position);
size_t count_of(unsigned kind);
/* The value at a path, as JSON with ' for ". An empty path gives the whole. */
const char *json_at(const struct doc *object, const char *path);

/* `changes` is JSON. */
struct reply when_written(enum write_type type, enum kind kind, const char *name,
                          const char *changes);
void when_bound(const char *pod);
void when_evicted(const char *pod);

#endif
