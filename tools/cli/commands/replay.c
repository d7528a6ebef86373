#include "replay/decide/replay.h"

#include <inttypes.h>

#include "conf/manifests.h"
#include "conf/scheduler_conf.h"
#include "core/base/timestamp.h"
#include "core/record/kept.h"
#include "replay/export/row.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"

/* Of each side of a difference that was not asked for. */
#define SHOWN_DECISION_LIMIT 10

struct replay_options {
    int64_t cycle;
    int64_t from;
    int64_t to;
    const char *conf;
    struct text_list with;
    bool plain;
    bool all;
};

static const struct flag replay_flags[] = {
    {"cycle", FLAG_INTEGER(struct replay_options, cycle), .minimum = 1, .help = "Only this cycle"},
    {"from", FLAG_INTEGER(struct replay_options, from), .minimum = 1, .help = "The first cycle"},
    {"to", FLAG_INTEGER(struct replay_options, to), .minimum = 1, .help = "The last cycle"},
    {"scheduler-conf", FLAG_TEXT(struct replay_options, conf), .value_name = "PATH",
     .help = "Decide under this conf; a folder brings its policies"},
    {"with", FLAG_REPEATED(struct replay_options, with), .value_name = "FILE",
     .help = "Decide with these objects added, or in place of their namesakes"},
    {"plain", FLAG_BOOLEAN(struct replay_options, plain),
     .help = "Evaluate every node afresh for every pod, without caches"},
    {"all", FLAG_BOOLEAN(struct replay_options, all),
     .help = "Show every difference in full, not only the first"},
};

struct replay_session {
    struct invocation *call;
    const struct replay_options *options;
    struct replay_request request;
    struct progress_bar bar;
    int64_t faults;         /* Differences that no other rules or inputs account for. */
    struct doc differences; /* For -o json. */
    struct doc coverage;    /* What history_describe() sets. */
};

static bool add_replacement(void *context, const struct manifest *manifest, struct error *error)
{
    struct replay_session *session = context;
    struct arena *arena = session->call->arena;
    struct replacement replacement = {kind_named(manifest->kind),
                                      doc_copy(arena, manifest->object)};
    struct doc *object = &replacement.object;
    uint32_t line = manifest->line;

    if (replacement.kind == KIND_UNKNOWN)
        return error_set(error, ERROR_INPUT, "%s:%" PRIu32 ": scheduling does not read a %s",
                         manifest->file, line, manifest->kind);
    if (!*doc_text(doc_path(object, "metadata.name")))
        return error_set(error, ERROR_INPUT, "%s:%" PRIu32 ": the %s has no metadata.name",
                         manifest->file, line, manifest->kind);
    if (!kept_check(replacement.kind, manifest->object, &line, error))
        return error_wrap(error, "%s:%" PRIu32, manifest->file, line);
    if (!kind_info(replacement.kind)->namespaced)
        doc_remove(doc_edit(object, "metadata"), "namespace");
    else if (!doc_path(object, "metadata.namespace"))
        *doc_open(arena, object, "metadata.namespace") = doc_of_text("default");
    ARENA_PUSH(arena, &session->request.what_if.objects, replacement);
    return true;
}

static bool load_what_if(struct replay_session *session, struct scheduler_conf *conf,
                         struct error *error)
{
    const struct replay_options *options = session->options;

    ARRAY_EACH (path, &options->with) {
        const uint32_t before = session->request.what_if.objects.count;

        if (!manifests_read(*path, add_replacement, session, error))
            return false;
        if (session->request.what_if.objects.count == before)
            return error_set(error, ERROR_INPUT, "%s: there is no object in it", *path);
    }
    if (!options->conf)
        return true;
    if (!read_other_conf(options->conf, conf, error))
        return false;
    session->request.what_if.conf = &conf->record;
    return true;
}

static void print_decisions(const struct decision_list *decisions, enum style style, char sign,
                            uint32_t limit)
{
    struct arena arena = {0};

    for (uint32_t index = 0; index < MINIMUM(decisions->count, limit); index++)
        terminal_line(style, "  %c %s", sign, decision_summary(&arena, &decisions->items[index]));
    if (decisions->count > limit)
        terminal_line(STYLE_DIM, "  %c and %" PRIu32 " more", sign, decisions->count - limit);
    arena_deinit(&arena);
}

static void print_difference(const struct replay_difference *difference, uint32_t limit)
{
    if (difference->cycle)
        terminal_print(STYLE_BOLD, "Cycle %" PRId64, difference->cycle);
    else
        terminal_print(STYLE_BOLD, "Checkpoint");
    terminal_line(STYLE_PLAIN, " at %s (record %" PRIu64 ")", time_format(difference->time_ms).text,
                  difference->sequence);
    if (difference->unanswered) {
        terminal_line(STYLE_WARNING,
                      "  unknown: it asks extenders %" PRId64
                      " question%s with no answer on record",
                      difference->unanswered, plural(difference->unanswered));
        return;
    }
    if (difference->first)
        terminal_line(STYLE_PLAIN, "  First difference: %s", difference->first);
    print_decisions(&difference->recorded, STYLE_BAD, '-', limit);
    print_decisions(&difference->replayed, STYLE_GOOD, '+', limit);
}

static struct doc decisions_doc(struct arena *arena, const struct decision_list *decisions)
{
    struct doc list = DOC_EMPTY_LIST;

    ARRAY_EACH (decision, decisions)
        row_add_decision(arena, doc_push(arena, &list, DOC_EMPTY_MAP), decision);
    return list;
}

static void keep_difference(struct replay_session *session,
                            const struct replay_difference *difference)
{
    struct arena arena = {0};
    struct doc item = DOC_EMPTY_MAP;

    doc_add(&arena, &item, "seq", doc_of_integer((int64_t)difference->sequence));
    doc_add(&arena, &item, "time", doc_of_time(&arena, difference->time_ms));
    row_add_text(&arena, &item, "type", difference->cycle ? "cycle" : "checkpoint");
    if (difference->cycle)
        doc_add(&arena, &item, "cycle", doc_of_integer(difference->cycle));
    row_add_text(&arena, &item, "first", difference->first);
    if (difference->unanswered) {
        doc_add(&arena, &item, "unanswered", doc_of_integer(difference->unanswered));
    } else if (difference->cycle) {
        doc_add(&arena, &item, "recorded", decisions_doc(&arena, &difference->recorded));
        doc_add(&arena, &item, "replayed", decisions_doc(&arena, &difference->replayed));
    }
    doc_push(session->call->arena, &session->differences, doc_copy(session->call->arena, &item));
    arena_deinit(&arena);
}

/* A comparison lists everything. Of faults, the first is the one to look into. */
static void show_difference(void *context, const struct replay_difference *difference)
{
    struct replay_session *session = context;
    const bool in_full = session->options->all || !difference->first;

    if (difference->first && session->faults++ && !in_full)
        return;
    if (session->call->output == OUTPUT_JSON) {
        keep_difference(session, difference);
        return;
    }
    progress_end(&session->bar);
    print_difference(difference, in_full ? UINT32_MAX : SHOWN_DECISION_LIMIT);
    terminal_newline();
    progress_begin(&session->bar, "Replaying");
}

static void print_json_totals(struct replay_session *session, const struct replay_totals *totals)
{
    const struct {
        const char *name;
        int64_t value;
    } counts[] = {
        {"first_cycle", totals->first_cycle},
        {"last_cycle", totals->last_cycle},
        {"cycles", totals->cycles},
        {"decisions", totals->decisions},
        {"checkpoints", totals->checkpoints},
        {"differing_cycles", totals->differing_cycles},
        {"differing_checkpoints", totals->differing_checkpoints},
        {"unknown_cycles", totals->unknown_cycles},
        {"rules_revision", RULES_REVISION},
        {"other_rules_cycles", totals->other_rules_cycles},
    };
    struct arena *arena = session->call->arena;
    struct doc result = DOC_EMPTY_MAP;

    doc_add(arena, &result, "identical", doc_of_boolean(!session->call->answer_is_no));
    for (size_t index = 0; index < COUNT_OF(counts); index++)
        doc_add(arena, &result, counts[index].name, doc_of_integer(counts[index].value));
    doc_add(arena, &result, "differences", session->differences);
    DOC_EACH_MEMBER (member, &session->coverage)
        doc_add(arena, &result, member->key, member->value);
    output_json(&result);
}

static void print_totals(const struct replay_session *session, const struct replay_totals *totals)
{
    const bool what_if = what_if_is_set(&session->request.what_if);

    if (totals->other_rules_cycles)
        terminal_line(STYLE_WARNING,
                      "%" PRId64 " cycle%s had rules revision %" PRId64
                      " and this build has %d, so this compares the two.",
                      totals->other_rules_cycles, plural(totals->other_rules_cycles),
                      totals->other_revision, RULES_REVISION);
    terminal_print(STYLE_PLAIN, "Replayed %" PRId64 " cycle%s", totals->cycles,
                   plural(totals->cycles));
    if (totals->cycles > 1)
        terminal_print(STYLE_PLAIN, " (%" PRId64 " to %" PRId64 ")", totals->first_cycle,
                       totals->last_cycle);
    terminal_print(STYLE_PLAIN, " with %" PRId64 " decision%s: ", totals->decisions,
                   plural(totals->decisions));
    if (!session->call->answer_is_no) {
        terminal_line(STYLE_GOOD, "%s.",
                      what_if || totals->other_rules_cycles ? "nothing would be decided otherwise"
                                                            : "identical");
        return;
    }
    terminal_print(STYLE_BAD, "%" PRId64 " %s", totals->differing_cycles,
                   what_if                         ? "would differ"
                   : totals->differing_cycles == 1 ? "differs"
                                                   : "differ");
    if (totals->unknown_cycles)
        terminal_print(STYLE_WARNING, ", %" PRId64 " unknown", totals->unknown_cycles);
    if (totals->differing_checkpoints)
        terminal_print(STYLE_BAD, ", and %" PRId64 " of %" PRId64 " checkpoints",
                       totals->differing_checkpoints, totals->checkpoints);
    terminal_line(STYLE_PLAIN, ".%s", totals->differing_cycles ? " (- recorded, + replayed)" : "");
    if (session->faults > 1 && !session->options->all)
        terminal_line(STYLE_DIM, "Add --all to see the others.");
}

static bool replay_journal(struct replay_session *session, struct error *error)
{
    struct history *history;
    struct replay_totals totals;

    if (!history_open(&session->call->journals, session->call->now_ms, &history, error))
        return false;
    session->request.progress = output_progress(&session->bar, "Replaying");

    const bool ok = replay_run(history, &session->request, &totals, error);

    progress_end(&session->bar);
    history_describe(history, session->request.first_cycle ? totals.first_ms : 0,
                     session->request.last_cycle ? totals.last_ms : 0, session->call->arena,
                     &session->coverage);
    history_close(history);
    if (!ok)
        return false;
    session->call->answer_is_no =
        totals.differing_cycles || totals.differing_checkpoints || totals.unknown_cycles;
    if (session->call->output == OUTPUT_JSON) {
        print_json_totals(session, &totals);
    } else {
        output_warn_of_gaps(&session->coverage);
        terminal_line(STYLE_DIM, "As of %s.", doc_text(doc_get(&session->coverage, "as_of")));
        print_totals(session, &totals);
    }
    return true;
}

static bool replay_command_run(struct invocation *call, struct error *error)
{
    const struct replay_options *options = call->options;
    struct replay_session session = {
        .call = call, .options = options, .differences = DOC_EMPTY_LIST, .coverage = DOC_EMPTY_MAP};
    struct scheduler_conf conf = {0};

    if (options->cycle && (options->from || options->to))
        return error_set(error, ERROR_USAGE, "give --cycle, or --from and --to, not both");
    if (options->to && options->from > options->to)
        return error_set(error, ERROR_USAGE, "--from must not be after --to");
    session.request =
        (struct replay_request){.first_cycle = options->cycle ? options->cycle : options->from,
                                .last_cycle = options->cycle ? options->cycle : options->to,
                                .plain = options->plain,
                                .sink = show_difference,
                                .context = &session};

    const bool ok = load_what_if(&session, &conf, error) && replay_journal(&session, error);

    scheduler_conf_deinit(&conf);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", replay_flags);

const struct command replay_command = {
    .name = "replay",
    .summary = "Decide recorded cycles again, and compare",
    .description =
        "Each cycle must give the bytes that were recorded, and each checkpoint must be the state "
        "that the records before it lead to. The exit status is 1 if not.\n"
        "With --scheduler-conf or --with, it lists what each cycle would have decided otherwise. "
        "Every cycle starts from what really happened, so differences do not add up.",
    .examples = {{"Check the whole journal", "tephra replay"},
                 {"Try a conf on some cycles",
                  "tephra replay --from 800 --to 900 --scheduler-conf new.conf"},
                 {"Would a larger quota have helped?",
                  "tephra replay --cycle 812 --with queue.yaml"}},
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct replay_options),
    .run = replay_command_run,
};
