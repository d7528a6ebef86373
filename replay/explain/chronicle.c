/* chronicle.c - follows a subject's objects, and the decisions about them, record by record. */
#include "replay/decide/what_if.h"
#include "replay/explain/scribe.h"
#include "replay/export/row.h"

/* An owner that makes a PodGroup this soon after its last has gone is still the same job. */
#define REPLACEMENT_MS (10 * MINUTE_MS)

/* Objects. */

static void note_arrival(struct scribe *scribe, const struct history_entry *entry,
                         const struct decoded_object *decoded, const char *message)
{
    struct chronicle *chronicle = scribe->chronicle;
    struct arena *arena = scribe->arena;

    if (!chronicle->uid || is_about_pod(scribe)) {
        chronicle->created_ms = scribe->arrival_ms;
        chronicle->appeared = scribe->now;
        chronicle->inherited = entry->inherited;
    }
    chronicle->first_created_ms = chronicle->uid ? chronicle->first_created_ms : scribe->arrival_ms;
    chronicle->uid = arena_copy_text(arena, decoded->uid);
    chronicle->deleted = (struct instant){0};
    chronicle->deleted_how = chronicle->node = NULL;
    chronicle->preempted = false;
    if (entry->inherited || scribe->now.time_ms - scribe->arrival_ms > MINUTE_MS)
        scribe_add_row(scribe, "first-seen",
                       arena_printf(arena, "created at %s", time_format(scribe->arrival_ms).text));
    else
        scribe_add_row(scribe, "created", message);
}

static struct chronicle_group *find_group(const struct scribe *scribe, const char *name)
{
    for (uint32_t index = scribe->groups.count; index-- > 0;)
        if (text_equal(scribe->groups.items[index].name, name))
            return &scribe->groups.items[index];
    return NULL;
}

/* Whether a new PodGroup belongs to the job that the chronicle is about so far. A Job's is named
 * after its UID, which settles it. Other owners replace theirs at once, if at all. */
static bool goes_on(const struct scribe *scribe, const struct history_entry *entry,
                    const struct decoded_object *decoded)
{
    const struct chronicle *chronicle = scribe->chronicle;
    const struct owner_list owners = group_owners(entry->arena, &decoded->doc);

    if (!chronicle->uid || !owners.count)
        return false;
    if (!chronicle->deleted.position)
        return true;
    if (text_equal(owners.items->kind, "Job") &&
        text_equal(owners.items->name, scribe->subject->name))
        return text_equal(decoded->name, chronicle->group);
    return scribe->now.time_ms - chronicle->deleted.time_ms < REPLACEMENT_MS ||
           (scribe->subject->type == SUBJECT_JOB &&
            !text_equal(owners.items->name, scribe->subject->name));
}

static void add_group(struct scribe *scribe, const struct history_entry *entry,
                      const struct decoded_object *decoded)
{
    struct chronicle *chronicle = scribe->chronicle;
    struct arena *arena = scribe->arena;
    const char *needs =
        counted(arena, doc_integer(doc_path(&decoded->doc, "spec.minMember"), 0), "member");

    if (!goes_on(scribe, entry, decoded)) {
        if (chronicle->uid)
            inquiry_note(scribe->inquiry,
                         "An earlier job had the same name; --at tells of that one.");
        *chronicle = (struct chronicle){.confs = chronicle->confs, .pods = chronicle->pods};
        scribe->pending_since_ms = 0;
    }
    note_arrival(scribe, entry, decoded,
                 arena_printf(arena, "%sneeds %s",
                              chronicle->groups ? "a new PodGroup, which " : "", needs));
    chronicle->groups++;
}

/* Those that have gone are dropped, so that a job with thousands of restarts stays cheap. */
static void remove_group(struct scribe *scribe, struct chronicle_group *group)
{
    struct chronicle *chronicle = scribe->chronicle;

    memmove(group, group + 1,
            (size_t)(scribe->groups.items + --scribe->groups.count - group) * sizeof(*group));
    if (is_about_pod(scribe))
        return;
    scribe_add_row(scribe, "deleted", scribe->subject->type == SUBJECT_JOB ? "its PodGroup" : NULL);
    if (!scribe->groups.count)
        chronicle->deleted = scribe->now;
}

static void see_group(struct scribe *scribe, const struct history_entry *entry,
                      const struct decoded_object *decoded)
{
    struct chronicle *chronicle = scribe->chronicle;
    struct arena *arena = scribe->arena;
    struct chronicle_group *group = find_group(scribe, decoded->name);
    const bool deleted = entry->record.object.change == OBJECT_DELETED;
    const char *queue = doc_text(doc_path(&decoded->doc, "spec.queue"));

    if (group && deleted == text_equal(group->uid, decoded->uid)) {
        remove_group(scribe, group);
        group = NULL;
    }
    if (!deleted && !group) {
        if (!is_about_pod(scribe))
            add_group(scribe, entry, decoded);
        ARENA_PUSH(
            arena, &scribe->groups,
            {arena_copy_text(arena, decoded->name), .uid = arena_copy_text(arena, decoded->uid)});
        group = &scribe->groups.items[scribe->groups.count - 1];
    }
    if (!deleted) {
        group->phase = arena_copy_text(arena, doc_text(doc_path(&decoded->doc, "status.phase")));
        if (*queue || !chronicle->queue)
            chronicle->queue = arena_copy_text(arena, queue);
    }
    if (!is_about_pod(scribe) && scribe->groups.count) {
        chronicle->group = scribe->groups.items[scribe->groups.count - 1].name;
        chronicle->phase = scribe->groups.items[scribe->groups.count - 1].phase;
    }
}

static void set_pending(struct scribe *scribe, struct chronicle_member *member, bool pending)
{
    scribe->pending += pending - member->pending;
    member->pending = pending;
}

static struct chronicle_member *admit_member(struct scribe *scribe,
                                             const struct history_entry *entry,
                                             const struct decoded_object *decoded)
{
    struct chronicle_member *member = table_find_named(&scribe->members, decoded->name);

    if (member && text_equal(member->uid, decoded->uid))
        return member;
    if (!member) {
        member = ARENA_NEW(scribe->arena, struct chronicle_member);
        *member =
            (struct chronicle_member){arena_copy_text(scribe->arena, decoded->name), .gone = true};
        table_insert_named(&scribe->members, member);
    }
    scribe->chronicle->pods += member->gone;
    scribe->chronicle->finished_ms = 0;
    member->uid = arena_copy_text(scribe->arena, decoded->uid);
    member->accounted_for = member->gone = false;
    set_pending(scribe, member, !doc_path(&decoded->doc, "spec.nodeName"));
    if (is_about_pod(scribe))
        note_arrival(scribe, entry, decoded,
                     scribe->chronicle->uid ? "again, under that name" : NULL);
    return member;
}

/* Another scheduler has bound it, so whatever reason this one last gave is out of date. */
static void note_placement(struct scribe *scribe, struct chronicle_member *member,
                           const struct doc *pod)
{
    struct chronicle_group *group = find_group(scribe, pod_group_name(pod));

    set_pending(scribe, member, false);
    if (is_about_pod(scribe))
        return;
    if (group && !scribe->pending)
        group->reason = (struct reason){0};
    if (!scribe->chronicle->started.position)
        scribe->chronicle->started = scribe->now;
    scribe_add_pod_row(
        scribe, "placed", member->name,
        arena_printf(scribe->arena, " on %s", doc_text(doc_path(pod, "spec.nodeName"))),
        ", by no decision on record");
}

static void note_deletion(struct scribe *scribe, struct chronicle_member *member,
                          const struct doc *pod)
{
    struct chronicle *chronicle = scribe->chronicle;
    const struct doc *disruption =
        doc_find(doc_path(pod, "status.conditions"), "type", "DisruptionTarget");
    const char *cause = doc_text(doc_get(disruption, "reason"));

    if (is_about_pod(scribe) && !chronicle->deleted.position)
        chronicle->deleted = scribe->now;
    set_pending(scribe, member, false);
    if (member->accounted_for)
        return;
    member->accounted_for = true;
    chronicle->finished_ms = 0;

    const char *how = *cause ? arena_printf(scribe->arena, "not by this scheduler (%s)", cause)
                             : "not by this scheduler";
    const bool preempted = pod_was_preempted(pod);

    if (preempted)
        how = "by a scheduler whose decision is not on record";
    else if (!*cause && history_gap_at(scribe->inquiry->history, scribe->now.time_ms))
        how = "while no journal given was leading";
    chronicle->unrecorded_evictions += preempted;
    if (is_about_pod(scribe)) {
        chronicle->deleted_how = how;
        chronicle->preempted = preempted;
    }
    scribe_add_pod_row(scribe, preempted ? "evicted" : "pod-deleted", member->name, "",
                       arena_printf(scribe->arena, ", %s", how));
}

static void follow_pod(struct scribe *scribe, const struct doc *pod)
{
    struct chronicle *chronicle = scribe->chronicle;
    struct arena *arena = scribe->arena;
    const char *node = doc_text(doc_path(pod, "spec.nodeName"));

    chronicle->group = arena_copy_text(arena, pod_group_name(pod));
    chronicle->phase = arena_copy_text(arena, doc_text(doc_path(pod, "status.phase")));
    chronicle->scheduler = arena_copy_text(arena, doc_text(doc_path(pod, "spec.schedulerName")));
    if (!*node)
        return;
    if (!chronicle->node || !text_equal(chronicle->node, node))
        scribe_add_row(scribe, "placed",
                       arena_printf(arena, "on %s, by no decision on record", node));
    chronicle->node = arena_copy_text(arena, node);
}

static void see_pod(struct scribe *scribe, const struct history_entry *entry,
                    const struct decoded_object *decoded)
{
    struct chronicle_member *member = table_find_named(&scribe->members, decoded->name);

    if (entry->record.object.change == OBJECT_DELETED) {
        if (!member || member->gone || !text_equal(member->uid, decoded->uid))
            return;
        note_deletion(scribe, member, NULL);
        member->gone = true;
        scribe->chronicle->pods--;
        return;
    }
    member = admit_member(scribe, entry, decoded);
    if (member->pending && doc_path(&decoded->doc, "spec.nodeName"))
        note_placement(scribe, member, &decoded->doc);
    if (is_about_pod(scribe))
        follow_pod(scribe, &decoded->doc);
    if (doc_path(&decoded->doc, "metadata.deletionTimestamp"))
        note_deletion(scribe, member, &decoded->doc);
    if (pod_has_finished(&decoded->doc) && !member->accounted_for) {
        const char *phase = doc_text(doc_path(&decoded->doc, "status.phase"));

        member->accounted_for = true;
        scribe->chronicle->finished_ms = text_equal(phase, "Succeeded") ? scribe->now.time_ms : 0;
        set_pending(scribe, member, false);
        scribe_add_pod_row(scribe, "pod-finished", member->name, "",
                           arena_printf(scribe->arena, ", %s", phase));
    }
}

static void see_conf(struct scribe *scribe, const struct record *record)
{
    struct chronicle *chronicle = scribe->chronicle;
    const uint32_t count = chronicle->confs.count;

    if (*record->config.rejection ||
        (count && conf_is_same(&record->config, &chronicle->confs.items[count - 1].config)))
        return;
    ARENA_PUSH(scribe->arena, &chronicle->confs,
               {scribe->now, record_copy(scribe->arena, record).config});
    if (count && chronicle->waiting)
        scribe_add_row(scribe, "conf-changed", NULL);
}

/* Decisions. */

static struct past_decision past_decision_of(struct scribe *scribe, const struct decision *decision,
                                             enum outcome outcome)
{
    struct arena *arena = scribe->arena;

    return (struct past_decision){scribe->now,
                                  {.type = decision->type,
                                   .namespace = arena_copy_text(arena, decision->namespace),
                                   .name = arena_copy_text(arena, decision->name),
                                   .uid = arena_copy_text(arena, decision->uid),
                                   .queue = arena_copy_text(arena, decision->queue),
                                   .node = arena_copy_text(arena, decision->node),
                                   .action = arena_copy_text(arena, decision->action),
                                   .policy = arena_copy_text(arena, decision->policy),
                                   .beneficiary = arena_copy_text(arena, decision->beneficiary),
                                   .reason = reason_copy(arena, &decision->reason)},
                                  outcome};
}

static const char *fate_remark(struct arena *arena, const struct fate *fate)
{
    if (fate->outcome == OUTCOME_APPLIED)
        return "";
    return arena_printf(arena, " (%s%s%s)", OUTCOME_NAMES[fate->outcome],
                        *fate->message ? ": " : "", fate->message);
}

static void see_past_decision(struct scribe *scribe, const struct decision *decision,
                              const struct fate *fate)
{
    struct chronicle *chronicle = scribe->chronicle;
    struct arena *arena = scribe->arena;
    struct chronicle_member *member = table_find_named(&scribe->members, decision->name);
    const bool stands = fate_stands(fate);
    const char *remark = fate_remark(arena, fate);

    if (decision->type == DECISION_BIND) {
        scribe_add_pod_row(scribe, "bound", decision->name,
                           arena_printf(arena, " to %s", decision->node), remark);
        if (stands)
            ARENA_PUSH(arena, &chronicle->binds, past_decision_of(scribe, decision, fate->outcome));
        if (stands && member)
            set_pending(scribe, member, false);
        if (stands && !chronicle->started.position)
            chronicle->started = scribe->now;
        if (stands && is_about_pod(scribe))
            chronicle->node = arena_copy_text(arena, decision->node);
        return;
    }
    scribe_add_pod_row(
        scribe, "evicted", decision->name,
        arena_printf(arena, " from %s%s%s", decision->node, *decision->beneficiary ? " for " : "",
                     decision->beneficiary),
        arena_printf(arena, ", %s%s", reason_sentence(arena, &decision->reason), remark));
    if (stands)
        ARENA_PUSH(arena, &chronicle->evictions, past_decision_of(scribe, decision, fate->outcome));
    if (stands && member)
        member->accounted_for = true;
}

static void see_eviction_for(struct scribe *scribe, const struct decision *decision,
                             const struct fate *fate)
{
    struct arena *arena = scribe->arena;

    /* The server's words would name a pod that may be another tenant's. */
    const struct fate wordless = {.outcome = fate->outcome, .message = ""};

    scribe_add_pod_row(
        scribe, "evicted-for", object_key(arena, decision->namespace, decision->name),
        arena_printf(arena, " from %s", decision->node),
        arena_printf(arena, ", to make room for it%s", fate_remark(arena, &wordless)));
    if (fate_stands(fate))
        ARENA_PUSH(arena, &scribe->chronicle->evictions_for,
                   past_decision_of(scribe, decision, fate->outcome));
}

static bool gains(const struct scribe *scribe, const struct decision *decision)
{
    const char *name = name_within(decision->beneficiary, scribe->subject->namespace);
    const struct chronicle_member *member = name ? table_find_named(&scribe->members, name) : NULL;

    return member && !member->gone;
}

static bool concerns(const struct scribe *scribe, const struct decision *decision)
{
    const struct subject *subject = scribe->subject;

    if (!text_equal(decision->namespace, subject->namespace))
        return false;
    if (is_about_pod(scribe) && decision_is_about_pod(decision))
        return text_equal(decision->name, subject->name);
    return find_group(scribe, decision_group_name(decision));
}

static void see_group_decision(struct scribe *scribe, const struct decision *decision)
{
    struct arena *arena = scribe->arena;

    if (*decision->queue)
        scribe->chronicle->queue = arena_copy_text(arena, decision->queue);
    if (decision->type == DECISION_UNSCHEDULABLE || decision->type == DECISION_SCHEDULABLE)
        find_group(scribe, decision->name)->reason = reason_copy(arena, &decision->reason);
    else if (is_about_pod(scribe))
        return;
    else if (decision->type == DECISION_ENQUEUE)
        scribe_add_row(scribe, "admitted", arena_printf(arena, "to queue %s", decision->queue));
    else if (decision->type == DECISION_DEQUEUE)
        put_reason(arena, scribe_add_row(scribe, "dequeued", NULL), &decision->reason);
    else if (decision->type == DECISION_PHASE)
        scribe_add_row(scribe, "phase", PHASE_NAMES[decision->phase]);
}

static bool see_cycle(struct scribe *scribe, const struct history_entry *entry, struct error *error)
{
    for (uint32_t index = 0; index < entry->verdict.decisions.count; index++) {
        const struct decision *decision = &entry->verdict.decisions.items[index];
        const bool own = concerns(scribe, decision);
        const bool gained = decision->type == DECISION_EVICT && gains(scribe, decision);

        if (own && !decision_is_about_pod(decision))
            see_group_decision(scribe, decision);
        if (!(own || gained) ||
            (decision->type != DECISION_BIND && decision->type != DECISION_EVICT))
            continue;
        if (!outcomes_resolve(&scribe->outcomes, entry, error))
            return false;
        if (own)
            see_past_decision(scribe, decision, &scribe->outcomes.fates[index]);
        if (gained)
            see_eviction_for(scribe, decision, &scribe->outcomes.fates[index]);
    }
    return true;
}

static bool see_object(struct scribe *scribe, const struct history_entry *entry,
                       struct error *error)
{
    struct decoded_object decoded;

    if (!object_decode(entry->arena, &entry->record.object, &decoded, error))
        return false;
    if (entry->record.object.change == OBJECT_ADDED)
        scribe->arrival_ms =
            MINIMUM(scribe->now.time_ms,
                    doc_time_ms(doc_path(&decoded.doc, "metadata.creationTimestamp"), TIME_NEVER));
    if (entry->record.object.kind == KIND_POD)
        see_pod(scribe, entry, &decoded);
    else
        see_group(scribe, entry, &decoded);
    return true;
}

static bool see_record(void *context, const struct history_entry *entry, struct error *error)
{
    struct scribe *scribe = context;

    if (entry->position >= scribe->end && !entry->inherited)
        return true;
    scribe->now = (struct instant){entry->position, entry->record.time_ms, entry->verdict.cycle};
    scribe->arrival_ms = scribe->now.time_ms;
    if (entry->record.type == RECORD_CONFIG)
        see_conf(scribe, &entry->record);
    if ((entry->record.type == RECORD_OBJECT && !see_object(scribe, entry, error)) ||
        !see_cycle(scribe, entry, error))
        return false;
    scribe_follow_wait(scribe);
    return !scribe->occupancy || occupancy_see(scribe->occupancy, entry, error);
}

static void add_hours(void *context, const struct occupied_span *span)
{
    struct scribe *scribe = context;

    account_add_span(scribe->arena, &scribe->chronicle->hours, span, span->end_ms - span->begin_ms);
}

bool chronicle_read(struct inquiry *inquiry, const struct subject *subject, uint64_t end,
                    int64_t end_ms, struct chronicle *chronicle, struct error *error)
{
    struct scribe scribe = {inquiry, inquiry->arena, subject, chronicle, .end = end};

    *chronicle = (struct chronicle){0};
    if (!is_about_pod(&scribe)) {
        scribe.occupancy = occupancy_create(inquiry->history, add_hours, &scribe);
        occupancy_share_outcomes(scribe.occupancy, &scribe.outcomes);
    }

    const bool ok = subject_history(inquiry->history, subject,
                                    JOURNAL_CLASS(RECORD_CONFIG) | JOURNAL_CLASS(RECORD_START),
                                    see_record, &scribe, error);

    scribe_finish_wait(&scribe, end_ms);
    if (scribe.occupancy) {
        occupancy_finish(scribe.occupancy, end_ms);
        occupancy_destroy(scribe.occupancy);
    }
    outcomes_deinit(&scribe.outcomes);
    table_deinit(&scribe.members);
    return ok;
}
