#include "replay/shadow/compare.h"

#include "core/base/table.h"
#include "core/base/text.h"
#include "core/record/pack.h"
#include "replay/history/subject.h"
#include "replay/shadow/burst.h"

struct comparison {
    struct history *history;
    const struct compare_request *request;
    struct compare_totals *totals;
    struct core *core;
    int64_t time_ms;
    bool ended; /* For good, even if the clock was set back later. */
    struct burst burst;
    struct table admitted; /* Of struct admission. */
};

/* A group that still reads Pending, although one of its pods has been bound. */
struct admission {
    char *uid;
};

/* An object before and after a record. */
struct change {
    const struct history_entry *entry;
    struct decoded_object now;
    struct doc before;
};

static void judge(struct comparison *comparison, const struct change *change, enum act act,
                  const char *name, const char *node)
{
    const struct compare_request *request = comparison->request;
    const struct history_entry *entry = change->entry;
    struct judgement judgement = {act, entry->record.time_ms, change->now.namespace, name,
                                  .node = node};

    if (judgement.time_ms < request->since_ms)
        return;
    judge_act(comparison->core, entry->arena, &judgement);
    if (act == ACT_BIND && judgement.agreement != AGREEMENT_UNKNOWN &&
        burst_follows_plan(&comparison->burst, comparison->core, judgement.time_ms, change->now.uid,
                           node) &&
        judgement.agreement != AGREEMENT_AGREED)
        judgement = (struct judgement){act,  judgement.time_ms, judgement.namespace, name,
                                       node, AGREEMENT_AGREED,  .own_node = node};
    comparison->totals->acts[act][judgement.agreement]++;
    request->sink(request->context, entry->sequence, &judgement);
}

/* Groups. */

static const char *phase_of(const struct doc *group)
{
    return doc_text(doc_path(group, "status.phase"));
}

static bool is_pending(const struct doc *group)
{
    return !*phase_of(group) || text_equal(phase_of(group), PHASE_NAMES[PHASE_PENDING]);
}

static void admission_free(struct admission *admission)
{
    free(admission->uid);
    free(admission);
}

/* Returns whether it was there. */
static bool forget_admission(struct comparison *comparison, const char *uid)
{
    struct admission *admission = table_find_named(&comparison->admitted, uid);

    if (!admission)
        return false;
    table_remove_named(&comparison->admitted, admission);
    admission_free(admission);
    return true;
}

/* The phase is written when a cycle ends, so a bind may be the first sign of an admission. Judged
 * any later, the group's own pods would count against it. */
static void infer_admission(struct comparison *comparison, const struct change *pod)
{
    const char *name = pod_group_name(&pod->before);
    const struct object *group =
        core_find(comparison->core, KIND_POD_GROUP, pod->now.namespace, name);

    if (!group || table_find_named(&comparison->admitted, group->uid))
        return;

    struct doc doc = unpack_trusted(pod->entry->arena, group->kept);
    if (!is_pending(&doc))
        return;

    struct admission *admission = NEW(struct admission);
    admission->uid = memory_copy_text(group->uid);
    table_insert_named(&comparison->admitted, admission);
    judge(comparison, pod, ACT_ADMISSION, name, NULL);
}

static void review_group(struct comparison *comparison, const struct change *group)
{
    if (doc_is(&group->now.doc, DOC_NULL))
        forget_admission(comparison, group->now.uid);
    else if (is_pending(&group->before) && !is_pending(&group->now.doc) &&
             !forget_admission(comparison, group->now.uid))
        judge(comparison, group, ACT_ADMISSION, group->now.name, NULL);
}

/* Pods. */

static void review_pod(struct comparison *comparison, const struct change *pod)
{
    const struct start_record *start = core_status(comparison->core).start;
    const char *node = doc_text(doc_path(&pod->now.doc, "spec.nodeName"));

    if (!*node || !start ||
        !text_list_has(&start->settings.scheduler_names,
                       doc_text(doc_path(&pod->before, "spec.schedulerName"))))
        return;
    if (!*doc_text(doc_path(&pod->before, "spec.nodeName"))) {
        infer_admission(comparison, pod);
        judge(comparison, pod, ACT_BIND, pod->now.name, node);
    }
    if (pod_was_preempted(&pod->now.doc) && !pod_was_preempted(&pod->before))
        judge(comparison, pod, ACT_EVICTION, pod->now.name, node);
}

/* Records. */

static bool review_object(struct comparison *comparison, const struct history_entry *entry,
                          struct error *error)
{
    const struct object_record *record = &entry->record.object;
    struct change change = {.entry = entry};

    if ((record->kind != KIND_POD && record->kind != KIND_POD_GROUP) ||
        record->change == OBJECT_TOUCHED)
        return true;
    if (!object_decode(entry->arena, record, &change.now, error))
        return false;

    const struct object *held =
        core_find(comparison->core, record->kind, change.now.namespace, change.now.name);
    if (!held || !text_equal(held->uid, change.now.uid))
        return true;
    change.before = unpack_trusted(entry->arena, held->kept);
    (record->kind == KIND_POD ? review_pod : review_group)(comparison, &change);
    return true;
}

static bool check_shadow(const struct comparison *comparison, struct error *error)
{
    const struct start_record *start = core_status(comparison->core).start;

    if (!start || start->settings.dry_run)
        return true;
    return error_set(error, ERROR_REFUSED,
                     "%s is not a shadow journal: tephra made its decisions. compare reads the "
                     "journal of `tephra run --dry-run`",
                     history_info(comparison->history)->name);
}

static bool visit(void *context, const struct history_entry *entry, struct error *error)
{
    struct comparison *comparison = context;
    const struct compare_request *request = comparison->request;

    history_progress_report(&request->progress, comparison->history, entry->position);
    comparison->ended |= request->until_ms && entry->record.time_ms >= request->until_ms;
    if (comparison->ended)
        return true;
    if (entry->after_seam &&
        !(rebuild_after_seam(comparison->history, entry, &comparison->core, error) &&
          check_shadow(comparison, error)))
        return false;
    comparison->time_ms = entry->record.time_ms;
    return (entry->record.type != RECORD_OBJECT || review_object(comparison, entry, error)) &&
           rebuild_apply(comparison->core, entry, error) &&
           (entry->record.type != RECORD_START || check_shadow(comparison, error));
}

bool compare_run(struct history *history, const struct compare_request *request,
                 struct compare_totals *totals, struct error *error)
{
    struct rebuilt rebuilt;

    *totals = (struct compare_totals){0};
    if (!history_rebuild(history, history_info(history)->first, &rebuilt, error))
        return false;

    struct comparison comparison = {history, request, totals, rebuilt.core,
                                    .time_ms = rebuilt.time_ms};
    const bool ok = check_shadow(&comparison, error) &&
                    history_each(history, &(struct journal_range){.first = rebuilt.next}, visit,
                                 &comparison, error);

    if (ok && core_status(comparison.core).synced)
        count_proposals(comparison.core, comparison.time_ms, totals->proposed);
    TABLE_EACH (struct admission, admission, &comparison.admitted)
        admission_free(admission);
    table_deinit(&comparison.admitted);
    burst_deinit(&comparison.burst);
    core_destroy(comparison.core);
    return ok;
}
