#include "core/plan/history.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/cycle/trial.h"
#include "core/record/pack.h"

/* PREFIX + the victim job's id: {time: of the last eviction, for: {a claimant job's id: {terms,
 * rounds, time}}}. */
static const char PREFIX[] = "evicted/";
/* A job that restarts has no PodGroup for a moment, so an absent one is not forgotten at once. */
#define FORGET_AFTER_MS HOUR_MS
/* How often a job that keeps losing its own room may take it from the same job, and in what time.
 */
#define ROUND_LIMIT 3
#define ROUNDS_LAST_MS DAY_MS

/* Valid until the next call. It is asked for each candidate, so it takes nothing from the arena. */
static const char *key_of(struct cycle *cycle, const struct job *job)
{
    struct buffer *key = &cycle->model->pool.key;

    buffer_clear(key);
    buffer_append_text(key, PREFIX);
    buffer_append_text(key, job->id);
    return buffer_text(key);
}

static struct job *live_job(const struct cycle *cycle, const char *id)
{
    struct job *job = table_find_named(&cycle->model->jobs_by_id, id);

    return job && job->queue && job->phase != PHASE_COMPLETED ? job : NULL;
}

/* A digest of what an operator may change to turn the tables between two jobs. */
static struct doc terms_between(const struct job *victim, const struct job *claimant)
{
    const struct job *const pair[] = {victim, claimant};
    struct buffer packed = {0};

    for (size_t i = 0; i < COUNT_OF(pair); i++) {
        const struct doc *spec = doc_get(pair[i]->queue->stored->doc, "spec");
        struct doc priority = doc_of_integer(pair[i]->priority);

        pack_doc(&packed, &priority);
        if (spec)
            pack_doc(&packed, spec);
    }

    uint64_t digest = digest_of(buffer_bytes(&packed), "terms");
    buffer_deinit(&packed);
    return doc_of_integer((int64_t)(digest >> 33));
}

/* In how many recent cycles the victim has lost pods for the claimant. */
static int64_t recent_rounds(struct cycle *cycle, const struct job *victim,
                             const struct job *claimant)
{
    const struct doc *edge =
        doc_get(doc_get(cycle_recall(cycle, key_of(cycle, victim)), "for"), claimant->id);

    return doc_integer(doc_get(edge, "time"), 0) > cycle->time_ms - ROUNDS_LAST_MS
               ? doc_int32(doc_get(edge, "rounds"), 0)
               : 0;
}

static bool lists(const struct job_list *jobs, const struct job *job)
{
    ARRAY_EACH (listed, jobs)
        if (*listed == job)
            return true;
    return false;
}

static void add_claimants(struct cycle *cycle, const struct job *victim, struct job_list *found)
{
    DOC_EACH_MEMBER (member, doc_get(cycle_recall(cycle, key_of(cycle, victim)), "for")) {
        struct job *claimant = live_job(cycle, member->key);

        if (!claimant || lists(found, claimant))
            continue;

        struct doc terms = terms_between(victim, claimant);
        if (doc_equal(&terms, doc_get(&member->value, "terms")))
            ARENA_PUSH(cycle->arena, found, claimant);
    }
}

void history_recall(struct cycle *cycle, struct job *job)
{
    if (job->history || !cycle_recall(cycle, key_of(cycle, job)))
        return;

    struct eviction_history *history = ARENA_NEW(cycle->arena, struct eviction_history);
    add_claimants(cycle, job, &history->evicted_for);
    for (uint32_t i = 0; i < history->evicted_for.count; i++)
        add_claimants(cycle, history->evicted_for.items[i], &history->evicted_for);
    history->cycle = cycle;
    job->history = history;
}

bool history_protects(const struct victim_request *asked, const struct task *victim)
{
    const struct job *job = asked->job;

    if (!job->history)
        return false;
    if (recent_rounds(job->history->cycle, victim->job, job) >= ROUND_LIMIT)
        return true;
    if (!lists(&job->history->evicted_for, victim->job))
        return false;
    if (victim->job == job)
        return !asked->task || asked->task->pod.priority <= victim->pod.priority;
    return victim->job->queue != job->queue || job->priority <= victim->job->priority;
}

int64_t history_last_eviction_ms(struct cycle *cycle, const struct job *job)
{
    return doc_integer(doc_get(cycle_recall(cycle, key_of(cycle, job)), "time"), 0);
}

/* Recording. */

struct victim_entry {
    const char *key;
    struct doc claimants;
};

static bool is_old(const struct cycle *cycle, const struct doc *entry)
{
    return doc_integer(doc_get(entry, "time"), 0) <= cycle->time_ms - FORGET_AFTER_MS;
}

static void forget_jobs_that_have_gone(struct cycle *cycle)
{
    struct text_list keys = cycle_recall_keys(cycle, PREFIX);

    ARRAY_EACH (key, &keys)
        if (is_old(cycle, cycle_recall(cycle, *key)) && !live_job(cycle, *key + strlen(PREFIX)))
            cycle_remember(cycle, *key, NULL);
}

static struct victim_entry *open_entry(struct cycle *cycle, struct table *entries,
                                       const struct job *victim)
{
    const char *key = key_of(cycle, victim);
    struct victim_entry *entry = table_find_named(entries, key);

    if (entry)
        return entry;
    entry = ARENA_NEW(cycle->arena, struct victim_entry);
    *entry = (struct victim_entry){arena_copy_text(cycle->arena, key), DOC_EMPTY_MAP};
    DOC_EACH_MEMBER (member, doc_get(cycle_recall(cycle, key), "for"))
        if (table_find_named(&cycle->model->jobs_by_id, member->key))
            doc_add(cycle->arena, &entry->claimants, member->key, member->value);
    table_insert_named(entries, entry);
    return entry;
}

/* Recalling does not see this cycle, so several pods of one cycle make one round. */
static void add_round(struct cycle *cycle, struct table *entries, const struct job *victim,
                      const struct job *claimant)
{
    struct doc edge = DOC_EMPTY_MAP;

    doc_add(cycle->arena, &edge, "terms", terms_between(victim, claimant));
    doc_add(cycle->arena, &edge, "rounds",
            doc_of_integer(recent_rounds(cycle, victim, claimant) + 1));
    doc_add(cycle->arena, &edge, "time", doc_of_integer(cycle->time_ms));
    doc_put(cycle->arena, &open_entry(cycle, entries, victim)->claimants, claimant->id, edge);
}

void history_record(struct cycle *cycle)
{
    struct table entries = {0};
    const struct step *last = NULL;

    if (cycle->settings->dry_run)
        return;
    ARRAY_EACH (step, &cycle->steps) {
        if (!step->claimant || (last && last->task->job == step->task->job &&
                                last->claimant->job == step->claimant->job))
            continue;
        add_round(cycle, &entries, step->task->job, step->claimant->job);
        last = step;
    }
    if (entries.count)
        forget_jobs_that_have_gone(cycle);
    TABLE_EACH (const struct victim_entry, entry, &entries) {
        struct doc value = DOC_EMPTY_MAP;

        doc_add(cycle->arena, &value, "time", doc_of_integer(cycle->time_ms));
        doc_add(cycle->arena, &value, "for", entry->claimants);
        cycle_remember(cycle, entry->key, &value);
    }
    table_deinit(&entries);
}
