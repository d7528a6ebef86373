/* A pod that never ran to its end gets the median run time of its own group, or else of its
 * namespace, or else of all: a change that lets it start should also let it finish. It is never
 * given less than it was seen to run, and one that is still running at the end is left running. */
#include "replay/scenario/completion.h"

#include "core/base/rows.h"
#include "core/base/text.h"
#include "core/record/pack.h"
#include "replay/history/subject.h"
#include "replay/scenario/guess.h"

/* The run times seen in one namespace, or with the name "" in all. */
struct seen_run_times {
    const char *name;
    struct ARRAY_OF(int64_t) all_ms;
};

static void note(struct guesses *guesses, enum guess guess, const struct life *life)
{
    if (!guesses->counts[guess]++)
        guesses->examples[guess] = life;
}

static void add_pods(struct lives *lives, struct life *group, const struct doc *doc,
                     struct arena *scratch)
{
    struct doc named = doc_copy(scratch, doc);

    *doc_open(scratch, &named, "metadata.name") = doc_of_text(group->name);

    const struct doc pods = guess_pods(
        scratch, &named,
        lives->settings.scheduler_names.count ? *lives->settings.scheduler_names.items : "volcano");

    DOC_EACH_ITEM (pod, &pods) {
        struct life *life = ARENA_NEW(&lives->arena, struct life);

        *life =
            (struct life){KIND_POD, group->namespace,
                          arena_copy_text(&lives->arena, doc_text(doc_path(pod, "metadata.name"))),
                          .group = group, .deleted_ms = group->deleted_ms};
        ARENA_PUSH(&lives->arena, &life->versions, {.time_ms = group->versions.items->time_ms});

        struct doc kept = *pod;

        doc_remove(&kept, "apiVersion");
        doc_remove(&kept, "kind");
        pack_doc(&life->versions.items->packed, &kept);
        ARENA_PUSH(&lives->arena, &group->pods, life);
        ARRAY_PUSH(&lives->all, life);
    }
}

static void complete_group(struct lives *lives, struct life *group, struct guesses *guesses)
{
    struct arena scratch = {0};
    const struct doc doc = unpack_trusted(&scratch, buffer_bytes(&group->versions.items->packed));
    bool has_pods = false;

    group->of_volcano_job = group_is_volcano_jobs(&doc);
    /* Its pods may have come only after the range, when it was admitted. */
    ARRAY_EACH (pod, &group->pods) {
        if (group->of_volcano_job && (*pod)->late)
            (*pod)->dropped = false;
        has_pods |= !(*pod)->dropped;
    }
    if (!has_pods && group->of_volcano_job && !group->placed) {
        add_pods(lives, group, &doc, &scratch);
        note(guesses, GUESS_PODS, group);
    }
    if (group->of_volcano_job && !group->restarts && !group->evicted)
        note(guesses, GUESS_EVICTION_POLICY, group);
    arena_deinit(&scratch);
}

static int shorter_first(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* 0 if there is none. */
static int64_t median_ms(const struct seen_run_times *times)
{
    return times && times->all_ms.count ? times->all_ms.items[times->all_ms.count / 2] : 0;
}

static void add_run_time(struct arena *arena, struct table *table, const char *name, int64_t run_ms)
{
    struct seen_run_times *times = table_find_named(table, name);

    if (!times) {
        times = ARENA_NEW(arena, struct seen_run_times);
        times->name = name;
        table_insert_named(table, times);
    }
    ARENA_PUSH(arena, &times->all_ms, run_ms);
}

static const char *group_key(struct arena *arena, const struct life *pod)
{
    return object_key(arena, pod->namespace, pod->group->name);
}

static void guess_run_times(struct lives *lives, struct guesses *guesses)
{
    struct arena arena = {0};
    struct table known = {0};

    ARRAY_EACH (entry, &lives->all) {
        const struct life *pod = *entry;

        if (!pod->group || !pod->run_ms || pod->initial)
            continue;
        add_run_time(&arena, &known, group_key(&arena, pod), pod->run_ms);
        add_run_time(&arena, &known, pod->namespace, pod->run_ms);
        add_run_time(&arena, &known, "", pod->run_ms);
    }
    TABLE_EACH (struct seen_run_times, times, &known)
        ARRAY_SORT(&times->all_ms, shorter_first);
    ARRAY_EACH (entry, &lives->all) {
        struct life *pod = *entry;

        if (!pod->group || pod->dropped || pod->run_ms)
            continue;

        const char *scopes[] = {group_key(&arena, pod), pod->namespace, ""};
        const bool running = pod->placed && !pod->ended && !pod->cut;

        for (size_t index = 0; !running && !pod->run_ms && index < COUNT_OF(scopes); index++)
            pod->run_ms = median_ms(table_find_named(&known, scopes[index]));
        if (pod->run_ms && pod->run_ms <= pod->longest_cut_ms)
            pod->run_ms = 2 * pod->longest_cut_ms;
        note(guesses, pod->run_ms ? GUESS_RUN_TIME : GUESS_ENDLESS, pod);
    }
    table_deinit(&known);
    arena_deinit(&arena);
}

struct guesses lives_complete(struct lives *lives)
{
    struct guesses guesses = {0};

    /* The list grows while it is walked. */
    for (uint32_t index = 0; index < lives->all.count; index++) {
        struct life *life = lives->all.items[index];

        if (life->kind == KIND_POD_GROUP && !life->dropped && life->versions.count)
            complete_group(lives, life, &guesses);
    }
    guess_run_times(lives, &guesses);
    if (lives->asks_extender)
        note(&guesses, GUESS_EXTENDER, NULL);
    return guesses;
}

struct doc guesses_describe(const struct guesses *guesses, struct arena *arena)
{
    static const char *const texts[GUESS_COUNT][3] = {
        [GUESS_PODS] = {"pods", "job",
                        "the pods of jobs that never had any, from minMember and minResources"},
        [GUESS_RUN_TIME] = {"run-time", "pod",
                            "the run time of pods that never ran to their end, as the median of "
                            "their group or namespace"},
        [GUESS_ENDLESS] = {"endless", "pod",
                           "that pods run for ever if history shows no end for them"},
        [GUESS_EVICTION_POLICY] =
            {"eviction-policy", "job",
             "that jobs which were never evicted would replace an evicted pod, and not restart"},
        [GUESS_EXTENDER] = {"extender", NULL, "that the extender of the conf has nothing to say"}};
    struct doc rows = DOC_EMPTY_LIST;

    for (enum guess guess = 0; guess < GUESS_COUNT; guess++) {
        const struct life *life = guesses->examples[guess];
        const char *example = life ? object_key(arena, life->namespace, life->name) : NULL;

        if (!guesses->counts[guess])
            continue;

        struct doc *row = row_for(arena, &rows, "guess", texts[guess][0]);

        put_integer(arena, row, "count", guesses->counts[guess]);
        put_text(arena, row, "example", example);
        put_text(arena, row, "message",
                 example ? arena_printf(arena, "%s (%s, such as %s)", texts[guess][2],
                                        counted(arena, guesses->counts[guess], texts[guess][1]),
                                        example)
                         : texts[guess][2]);
    }
    return rows;
}
