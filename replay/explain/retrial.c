#include "replay/explain/retrial.h"

#include "replay/decide/difference.h"
#include "replay/export/row.h"
#include "replay/history/subject.h"

bool retrial_open(struct retrial *retrial, struct inquiry *inquiry, uint64_t position,
                  struct error *error)
{
    struct rebuilt rebuilt;

    *retrial = (struct retrial){.inquiry = inquiry};
    inquiry_spend(inquiry, NULL);
    if (!position) {
        inquiry_note(inquiry, "Only recorded facts are given: the cycle has been pruned.");
        return true;
    }
    if (!history_read(inquiry->history, position, &retrial->cursor, &retrial->entry, error) ||
        !history_rebuild(inquiry->history, position, &rebuilt, error))
        return false;
    retrial->query = (struct query){rebuilt.core, retrial->entry->record.time_ms,
                                    &retrial->entry->verdict.answers, .arena = inquiry->arena};
    return true;
}

void retrial_close(struct retrial *retrial)
{
    inquiry_spend(retrial->inquiry, retrial->query.core);
    buffer_deinit(&retrial->query.verdict);
    record_cursor_close(&retrial->cursor);
}

static struct verdict replayed_verdict(const struct retrial *retrial)
{
    struct verdict verdict;
    struct error error;

    ASSERT(verdict_unpack(retrial->entry->arena, buffer_bytes(&retrial->query.verdict), &verdict,
                          &error));
    return verdict;
}

/* `difference` is what to say if no deeper cause is known. */
static void note_failure(const struct retrial *retrial, const char *difference)
{
    const struct start_record *start = core_status(retrial->query.core).start;
    struct arena *arena = retrial->inquiry->arena;

    if (start && start->rules_revision != RULES_REVISION)
        difference = arena_printf(arena,
                                  "it was decided by tephra %s under rules revision %" PRId64
                                  ", and this build has revision %d",
                                  start->version, start->rules_revision, RULES_REVISION);
    else if (retrial->query.unanswered)
        difference = "it asks an extender something that has no answer on record";
    inquiry_note(retrial->inquiry,
                 arena_printf(arena,
                              "Only recorded facts are given, since cycle %" PRId64
                              " does not reproduce: %s.",
                              retrial->entry->verdict.cycle, difference));
}

static bool has_same_bytes(const struct retrial *retrial)
{
    return !retrial->query.unanswered &&
           bytes_equal(buffer_bytes(&retrial->query.verdict), retrial->entry->record.cycle.verdict);
}

bool retrial_is_identical(struct retrial *retrial)
{
    query_decide(&retrial->query);
    if (has_same_bytes(retrial))
        return true;

    const struct verdict replayed = replayed_verdict(retrial);

    note_failure(retrial, retrial->query.unanswered
                              ? ""
                              : verdicts_first_difference(retrial->inquiry->arena,
                                                          &retrial->entry->verdict, &replayed));
    return false;
}

static bool is_in_focus(const struct focus *focus, const struct decision *decision)
{
    if (focus->decision)
        return decision->type == focus->decision->type &&
               text_equal(decision->uid, focus->decision->uid);
    return text_equal(decision->namespace, focus->namespace) &&
           text_equal(decision_group_name(decision), focus->group);
}

/* The first decision in focus that `one` has and `other` lacks, or NULL. */
static const struct decision *first_unmatched(struct arena *arena, const struct focus *focus,
                                              const struct verdict *one,
                                              const struct verdict *other)
{
    struct decision_list rest = {0};

    decisions_subtract(arena, &one->decisions, &other->decisions, &rest);
    ARRAY_EACH (decision, &rest)
        if (is_in_focus(focus, decision))
            return decision;
    return NULL;
}

static bool reproduces(const struct retrial *retrial, const struct focus *focus)
{
    struct arena *arena = retrial->entry->arena;
    const struct verdict *recorded = &retrial->entry->verdict;
    const struct verdict replayed = replayed_verdict(retrial);
    const struct decision *lost = first_unmatched(arena, focus, recorded, &replayed);
    const struct decision *added = first_unmatched(arena, focus, &replayed, recorded);

    if (!lost && !added && !retrial->query.unanswered)
        return true;
    note_failure(retrial, lost || added ? arena_printf(arena, "\"%s\" is %s decided",
                                                       decision_summary(arena, lost ? lost : added),
                                                       lost ? "no longer" : "now")
                                        : "");
    return false;
}

bool retrial_accept(struct retrial *retrial, const struct focus *focus, const struct doc *detail,
                    struct doc *map)
{
    if (!has_same_bytes(retrial) && !reproduces(retrial, focus))
        return false;
    DOC_EACH_MEMBER (member, detail)
        doc_put(retrial->inquiry->arena, map, member->key, member->value);
    return true;
}

static bool apply_record(void *context, const struct history_entry *entry, struct error *error)
{
    struct retrial *retrial = context;

    return (!entry->after_seam ||
            rebuild_after_seam(retrial->inquiry->history, entry, &retrial->query.core, error)) &&
           rebuild_apply(retrial->query.core, entry, error);
}

bool retrial_advance(struct retrial *retrial, uint64_t end, int64_t time_ms, struct error *error)
{
    retrial->query.time_ms = time_ms;
    return history_each(retrial->inquiry->history,
                        &(struct journal_range){retrial->entry->position, .last = end - 1},
                        apply_record, retrial, error);
}
