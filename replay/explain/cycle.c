/* cycle.c - one cycle: what had changed before it, and what it decided. */
#include "replay/decide/what_if.h"
#include "replay/explain/retrial.h"
#include "replay/export/row.h"

struct prelude {
    struct arena *arena;
    struct doc inputs;
    struct doc conf_changes;
    struct config_record conf; /* The last one accepted; without files if none was. */
};

static const char *input_name(struct arena *arena, const struct record *record)
{
    static const char *const changes[] = {
        [OBJECT_ADDED] = "added", [OBJECT_MODIFIED] = "modified", [OBJECT_DELETED] = "deleted"};

    switch (record->type) {
    case RECORD_OBJECT:
        return record->object.change == OBJECT_TOUCHED
                   ? NULL
                   : arena_printf(arena, "%s %s", kind_info(record->object.kind)->name,
                                  changes[record->object.change]);
    case RECORD_CONFIG:
        return *record->config.rejection ? "conf rejected" : "conf loaded";
    case RECORD_START:
        return "scheduler started";
    case RECORD_LEADER:
        return record->leader.leading ? "lead won" : "lead lost";
    case RECORD_GAP:
        return "gap in the journal";
    default:
        return NULL;
    }
}

static bool see_input(void *context, const struct history_entry *entry, struct error *error)
{
    struct prelude *prelude = context;
    const char *name = input_name(entry->arena, &entry->record);

    (void)error;
    if (name)
        put_more(prelude->arena, row_for(prelude->arena, &prelude->inputs, "input", name), "count",
                 1);
    if (entry->record.type == RECORD_CONFIG && !*entry->record.config.rejection)
        prelude->conf = record_copy(prelude->arena, &entry->record).config;
    return true;
}

static struct text_list lines_of(struct arena *arena, const struct config_record *conf,
                                 const char *file)
{
    ARRAY_EACH (entry, &conf->files)
        if (text_equal(entry->name, file))
            return text_split(arena, entry->text, '\n');
    return (struct text_list){0};
}

/* Adds the lines of `conf` that the same file of `other` has fewer of. */
static void add_own_lines(struct prelude *prelude, const struct config_record *conf,
                          const struct config_record *other, const char *change)
{
    struct arena *arena = prelude->arena;

    ARRAY_EACH (file, &conf->files) {
        const struct text_list own = lines_of(arena, conf, file->name);
        const struct text_list others = lines_of(arena, other, file->name);

        ARRAY_EACH (line, &own) {
            uint32_t match = 0;

            while (match < others.count && !text_equal(others.items[match], *line))
                match++;
            if (match < others.count) {
                others.items[match] = "";
            } else if (**line) {
                struct doc *row = doc_push(arena, &prelude->conf_changes, DOC_EMPTY_MAP);

                put_text(arena, row, "change", change);
                put_text(arena, row, "policy", file->name);
                put_text(arena, row, "line", *line);
            }
        }
    }
}

static bool compare_confs(struct inquiry *inquiry, struct prelude *prelude, uint64_t first,
                          struct error *error)
{
    struct rebuilt before;

    if (!history_rebuild(inquiry->history, first, &before, error))
        return false;

    const struct config_record *earlier = core_status(before.core).config;

    if (earlier && !conf_is_same(&prelude->conf, earlier)) {
        doc_put(inquiry->arena, &inquiry->finding, "conf_changed", doc_of_boolean(true));
        add_own_lines(prelude, earlier, &prelude->conf, "removed");
        add_own_lines(prelude, &prelude->conf, earlier, "added");
        put_list(inquiry->arena, &inquiry->finding, "conf_changes", prelude->conf_changes);
    }
    core_destroy(before.core);
    return true;
}

static bool add_inputs(struct inquiry *inquiry, const struct history_entry *cycle,
                       struct error *error)
{
    struct journal_range range = {.last = cycle->position};
    struct prelude prelude = {.arena = inquiry->arena};

    if (!history_cycle_before(inquiry->history, cycle->position, &range.first, error))
        return false;
    if (!history_follow(inquiry->history, &range, see_input, &prelude, error))
        return false;
    put_list(inquiry->arena, &inquiry->finding, "inputs", prelude.inputs);
    return !prelude.conf.files.count || compare_confs(inquiry, &prelude, range.first, error);
}

static void add_decisions(struct inquiry *inquiry, const struct history_entry *cycle,
                          const struct fate *fates)
{
    struct arena *arena = inquiry->arena;
    struct doc rows = DOC_EMPTY_LIST;
    int64_t by_type[DECISION_TYPE_COUNT] = {0};
    int64_t failed = 0;

    for (uint32_t index = 0; index < cycle->verdict.decisions.count; index++) {
        const struct decision *decision = &cycle->verdict.decisions.items[index];

        if (!decision_is_exported(decision))
            continue;

        const struct doc row = row_of_decision(cycle->arena, cycle, index, &fates[index]);

        doc_push(arena, &rows, doc_copy(arena, &row));
        by_type[decision->type]++;
        failed += fates[index].outcome == OUTCOME_FAILED;
    }
    put_text(arena, &inquiry->finding, "summary",
             arena_printf(arena, "Cycle %" PRId64 " at %s made %s: %s, %s, %" PRId64 " failed.",
                          cycle->verdict.cycle, time_format(cycle->record.time_ms).text,
                          counted(arena, rows.count, "decision"),
                          counted(arena, by_type[DECISION_BIND], "bind"),
                          counted(arena, by_type[DECISION_EVICT], "eviction"), failed));
    doc_put(arena, &inquiry->finding, "decisions", rows);
}

static bool describe(struct inquiry *inquiry, struct retrial *retrial, struct error *error)
{
    const struct history_entry *cycle = retrial->entry;
    struct outcomes outcomes = {0};
    struct arena *arena = inquiry->arena;
    struct doc *finding = &inquiry->finding;
    const bool ok = outcomes_resolve(&outcomes, cycle, error);

    put_integer(arena, finding, "cycle", cycle->verdict.cycle);
    put_integer(arena, finding, "seq", (int64_t)cycle->sequence);
    put_time(arena, finding, "time", cycle->record.time_ms);
    put_integer(arena, finding, "duration_us", cycle->record.cycle.duration_us);
    doc_put(arena, finding, "reproduces", doc_of_boolean(retrial_is_identical(retrial)));
    if (ok)
        add_decisions(inquiry, cycle, outcomes.fates);
    outcomes_deinit(&outcomes);
    return ok && add_inputs(inquiry, cycle, error);
}

bool explain_cycle(struct inquiry *inquiry, struct error *error)
{
    const char *name = inquiry->question->name;
    uint64_t position = inquiry->cycle;
    struct retrial retrial;
    int64_t number = 0;

    if (!text_equal(name, "last") && (!text_to_integer(name, &number) || number < 1))
        return error_set(error, ERROR_USAGE,
                         "a cycle is named by a number from 1 or by \"last\", not by \"%s\"", name);
    if (number &&
        !history_locate(inquiry->history, (struct moment){.cycle = number}, &position, error))
        return false;
    if (!position)
        return inquiry_not_found(inquiry, error);

    const bool ok =
        retrial_open(&retrial, inquiry, position, error) && describe(inquiry, &retrial, error);

    retrial_close(&retrial);
    return ok;
}
