/* audit.c - reads a journal from its files, as any other process would, and judges what it says. */
#include <inttypes.h>

#include "core/base/text.h"
#include "journal/upkeep.h"
#include "replay/decide/replay.h"
#include "tests/faults/run.h"
#include "watchers/sim/fields.h"

struct audited_intent {
    struct decision_id id;
    enum decision_type type;
    const char *uid;
    const char *node;
    int closures;
    enum outcome outcome;
};

struct audit_reading {
    struct run *run;
    struct ARRAY_OF(struct audited_intent) intents;
    int64_t cycle_before_term; /* The last cycle before the latest term began. */
    int64_t cycle;
};

static struct audited_intent *find_intent(const struct audit_reading *reading,
                                          struct decision_id id)
{
    ARRAY_EACH (intent, &reading->intents)
        if (intent->id.cycle == id.cycle && intent->id.index == id.index)
            return intent;
    return NULL;
}

static void read_decisions(struct audit_reading *reading, const struct verdict *verdict)
{
    struct arena *arena = &reading->run->scratch;

    reading->cycle = verdict->cycle;
    ARRAY_EACH (decision, &verdict->decisions) {
        struct audited_intent intent = {{verdict->cycle, decision - verdict->decisions.items},
                                        decision->type,
                                        arena_copy_text(arena, decision->uid),
                                        .node = arena_copy_text(arena, decision->node)};

        if (decision_is_intent(decision))
            ARENA_PUSH(arena, &reading->intents, intent);
    }
}

static void read_closure(struct audit_reading *reading, const struct closure *closure)
{
    for (int64_t offset = 0; offset < closure->count; offset++) {
        struct decision_id id = {closure->first.cycle, closure->first.index + offset};
        struct audited_intent *intent = find_intent(reading, id);

        if (intent) {
            intent->closures++;
            intent->outcome = closure->outcome;
        }
    }
}

static bool read_entry(void *context, const struct history_entry *entry, struct error *error)
{
    struct audit_reading *reading = context;

    (void)error;
    if (entry->record.type == RECORD_CYCLE)
        read_decisions(reading, &entry->verdict);
    else if (entry->record.type == RECORD_OUTCOME)
        ARRAY_EACH (closure, &entry->record.outcome.closures)
            read_closure(reading, closure);
    else
        reading->cycle_before_term = reading->cycle;
    return true;
}

static bool read_intents(struct journal_reader *reader, struct audit_reading *reading,
                         struct error *error)
{
    struct journal_range range = {.classes =
                                      JOURNAL_CLASS(RECORD_CYCLE) | JOURNAL_CLASS(RECORD_OUTCOME) |
                                      JOURNAL_CLASS(RECORD_START) | JOURNAL_CLASS(RECORD_LEADER)};

    return records_each(reader, &range, read_entry, reading, error);
}

static bool orders(const struct audited_intent *intent, enum write_type type, const char *node)
{
    if (intent->type == DECISION_BIND)
        return type == WRITE_BIND && text_equal(intent->node, node);
    return type != WRITE_BIND && (type == WRITE_EVICT) == (intent->type == DECISION_EVICT);
}

/* Once in a turn, at its first write: a later commit would be too late anyway. */
static const struct audit_reading *read_own_journal(struct run *run, const struct disk *disk)
{
    struct journal_reader *reader = NULL;
    struct error error;

    if (run->reading)
        return run->reading;
    run->reading = ARENA_NEW(&run->scratch, struct audit_reading);
    run->reading->run = run;
    if (!journal_reader_open(disk->directory, &reader, &error) ||
        !read_intents(reader, run->reading, &error))
        run_break(run, PROMISE_SOUND_JOURNAL, "%s", error.message);
    journal_reader_close(reader);
    return run->reading;
}

void audit_write(struct simulated_replica *replica, const struct write *write)
{
    struct run *run = replica->run;
    const struct audit_reading *reading = read_own_journal(run, replica->disk);
    const struct audited_intent *intent = find_intent(reading, write->intent);
    enum checked_promise once =
        write->type == WRITE_EVICT ? PROMISE_EVICTED_ONCE : PROMISE_BOUND_ONCE;
    if (!intent || !orders(intent, write->type, field_text(&write->changes, "spec.nodeName")))
        run_break(run, PROMISE_WRITE_AHEAD, "the request for %s is not on disk", write->name);
    else if (!text_equal(intent->uid, write->uid))
        run_break(run, once, "the request for %s is aimed at a namesake", write->name);
    else if (intent->id.cycle <= reading->cycle_before_term)
        run_break(run, once, "an earlier term's decision about %s is sent", write->name);
}

static void check_outcomes(struct run *run, const struct audit_reading *reading, bool in_use)
{
    ARRAY_EACH (intent, &reading->intents) {
        if (intent->closures > 1 || (in_use && !intent->closures))
            run_break(run, PROMISE_NOTHING_LOST, "decision %" PRId64 "/%" PRId64 " has %d outcomes",
                      intent->id.cycle, intent->id.index, intent->closures);
        if (intent->type == DECISION_BIND && intent->outcome == OUTCOME_APPLIED &&
            !text_equal(promises_bound_node(run, intent->uid), intent->node))
            run_break(run, PROMISE_NOTHING_LOST,
                      "bind %" PRId64 "/%" PRId64 " is on record as applied, but never was",
                      intent->id.cycle, intent->id.index);
    }
}

static void check_sent(struct run *run, const struct audit_reading *reading,
                       const struct disk *disk)
{
    ARRAY_EACH (entry, &disk->sent) {
        const struct sent *sent = *entry;
        const struct audited_intent *intent = find_intent(reading, sent->id);
        const char *fault = NULL;

        if (!intent || !text_equal(intent->uid, sent->uid) ||
            !orders(intent, sent->type, sent->node))
            fault = "was sent, and is no longer on record";
        else if (sent->took_effect && intent->outcome == OUTCOME_FAILED)
            fault = "took effect, and is on record as failed";
        if (fault)
            run_break(run, PROMISE_NOTHING_LOST, "decision %" PRId64 "/%" PRId64 " %s",
                      sent->id.cycle, sent->id.index, fault);
    }
}

static void note_difference(void *context, const struct replay_difference *difference)
{
    run_break(context, PROMISE_SOUND_JOURNAL, "record %" PRIu64 " replays differently: %s",
              difference->sequence, difference->first ? difference->first : "");
}

static bool is_in_use(const struct run *run, const struct disk *disk)
{
    for (int i = 0; i < run->replica_count; i++)
        if (run->replicas[i].disk == disk)
            return true;
    return false;
}

void audit_journal(struct run *run, const struct disk *disk)
{
    struct replay_request request = {.sink = note_difference, .context = run};
    struct audit_reading reading = {.run = run};
    struct journal_reader *reader = NULL;
    struct history *history = NULL;
    struct journal_verified verified;
    struct replay_totals totals;
    struct error error;

    if (journal_reader_open(disk->directory, &reader, &error) &&
        journal_verify(reader, NULL, &verified, &error) && read_intents(reader, &reading, &error) &&
        history_open_reader(reader, &history, &error) &&
        replay_run(history, &request, &totals, &error)) {
        if (verified.records < disk->committed)
            run_break(run, PROMISE_NOTHING_LOST, "committed records are missing");
        run->result.counters.cycles += totals.cycles;
        run->result.counters.checkpoints += (int64_t)verified.checkpoints;
        check_outcomes(run, &reading, is_in_use(run, disk));
        check_sent(run, &reading, disk);
    } else {
        run_break(run, PROMISE_SOUND_JOURNAL, "%s", error.message);
    }
    history_close(history);
    journal_reader_close(reader);
}
