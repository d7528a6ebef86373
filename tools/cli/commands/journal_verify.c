/* journal_verify.c - reads a whole journal, and says whether it is sound. */
#include <inttypes.h>

#include "journal/upkeep.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/history/snapshot.h"
#include "tools/cli/terminal.h"

struct verify_options {
    const char *head;
};

static const struct flag verify_flags[] = {
    {"head", FLAG_TEXT(struct verify_options, head), .value_name = "HASH",
     .help = "A head that \"journal info\" once printed, which the chain must pass through"},
};

struct verify_session {
    const struct journal_hash *head;
    struct journal_verified verified;
};

static bool verify(struct journal_reader *reader, void *context, struct error *error)
{
    struct verify_session *verification = context;

    return journal_verify(reader, verification->head, &verification->verified, error);
}

static void print_json(struct arena *arena, const struct journal_info *info,
                       const struct verify_session *verification)
{
    const struct journal_verified *verified = &verification->verified;
    struct doc result = snapshot_describe(arena, info);

    doc_add(arena, &result, "checkpoints", doc_of_integer((int64_t)verified->checkpoints));
    doc_add(arena, &result, "record_bytes", doc_of_integer((int64_t)verified->payload_bytes));
    if (verification->head)
        doc_add(arena, &result, "given_head_seq", doc_of_integer((int64_t)verified->head_sequence));
    doc_add(arena, &result, "sound", doc_of_boolean(true));
    output_json(&result);
}

static void print_json_damage(struct arena *arena, const struct error *error)
{
    struct doc result = DOC_EMPTY_MAP;

    doc_add(arena, &result, "sound", doc_of_boolean(false));
    doc_add(arena, &result, "message", doc_of_text(error->message));
    output_json(&result);
}

static void print_text(struct arena *arena, const struct journal_info *info,
                       const struct verify_session *verification)
{
    terminal_print(STYLE_GOOD, "Sound");
    terminal_line(STYLE_PLAIN, ": %s, head %s", snapshot_range_text(arena, info),
                  journal_hash_format(&info->last.head).text);
    if (verification->head)
        terminal_line(STYLE_PLAIN, "The given head is that of record %" PRIu64 ".",
                      verification->verified.head_sequence);
}

static bool verify_run(struct invocation *call, struct error *error)
{
    const struct verify_options *options = call->options;
    struct journal_hash head;
    struct verify_session verification = {.head = options->head ? &head : NULL};
    struct journal_info info;

    if (options->head && !journal_hash_parse(options->head, &head))
        return error_set(error, ERROR_USAGE, "--head: \"%s\" is not 64 hexadecimal digits",
                         options->head);
    if (!snapshot_run(call->journal, verify, &verification, &info, error)) {
        if (call->output == OUTPUT_JSON && error->kind == ERROR_CORRUPT)
            print_json_damage(call->arena, error);
        return false;
    }
    if (call->output == OUTPUT_JSON)
        print_json(call->arena, &info, &verification);
    else
        print_text(call->arena, &info, &verification);
    return true;
}

static const struct flag_table table = FLAG_TABLE("Flags", verify_flags);

const struct command journal_verify_command = {
    .name = "journal verify",
    .summary = "Check every record, and the hash chain",
    .description = "It works beside a running scheduler. Damage is reported with the first bad "
                   "record, and exit status 1.",
    .examples = {{"Look for damage", "tephra journal verify"},
                 {"Show that history is unaltered since a head was noted",
                  "tephra journal verify --head \"$(cat head.txt)\""}},
    .journal = JOURNAL_FLAG_REQUIRED,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct verify_options),
    .run = verify_run,
};
