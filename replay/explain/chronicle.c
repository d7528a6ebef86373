#include "replay/explain/chronicle.h"

#include "replay/decide/what_if.h"
#include "replay/export/row.h"

struct chronicle_member {
    const char *name;
    const char *uid;
    bool accounted_for; /* It has finished, was evicted, or its deletion has been noted. */
    bool gone;
};

struct scribe {
    struct inquiry *inquiry;
    struct arena *arena;
    const struct subject *subject;
    struct chronicle *chronicle;
    uint64_t end;
    struct instant now;
    struct reason reason;    /* The group's. */
    struct text_list groups; /* Those that a pod has been in. */
    struct table members;
    struct outcomes outcomes;
    const char *crowd; /* What the last row says of each of its pods, if it is about pods. */
};

static bool is_about_pod(const struct scribe *scribe)
{
    return scribe->subject->type == SUBJECT_POD;
}

/* The timeline. */

static struct doc *add_row(struct scribe *scribe, const char *event, const char *message)
{
    struct doc *row = doc_push(scribe->arena, &scribe->chronicle->timeline, DOC_EMPTY_MAP);

    put_time(scribe->arena, row, "time", scribe->now.time_ms);
    if (scribe->now.cycle)
        put_integer(scribe->arena, row, "cycle", scribe->now.cycle);
    put_text(scribe->arena, row, "event", event);
    put_text(scribe->arena, row, "message", message);
    scribe->crowd = NULL;
    return row;
}

/* Pods to which the same happens one after another share a row, which names the first. */
static void add_pod_row(struct scribe *scribe, const char *event, const char *pod,
                        const char *particular, const char *common)
{
    struct arena *arena = scribe->arena;
    struct doc *timeline = &scribe->chronicle->timeline;
    struct doc *row = timeline->count ? &timeline->items[timeline->count - 1] : NULL;
    const char *crowd = arena_printf(arena, "%s %" PRId64 "%s", event, scribe->now.cycle, common);

    if (is_about_pod(scribe)) {
        const char *message = arena_printf(arena, "%s%s", particular, common);

        add_row(scribe, event, message + strspn(message, ", "));
    } else if (row && scribe->crowd && text_equal(crowd, scribe->crowd) &&
               scribe->now.time_ms - doc_time_ms(doc_get(row, "time"), 0) < MINUTE_MS) {
        put_more(arena, row, "pods", 1);
        put_text(arena, row, "message",
                 arena_printf(arena, "%s and %" PRId64 " more%s", doc_text(doc_get(row, "pod")),
                              doc_integer(doc_get(row, "pods"), 0) - 1, common));
    } else {
        row = add_row(scribe, event, arena_printf(arena, "%s%s%s", pod, particular, common));
        put_text(arena, row, "pod", pod);
        put_integer(arena, row, "pods", 1);
        scribe->crowd = crowd;
    }
}

/* Waits. */

static void measure_wait(struct scribe *scribe, int64_t time_ms)
{
    struct chronicle *chronicle = scribe->chronicle;
    struct wait *wait = &chronicle->waits.items[chronicle->waits.count - 1];

    wait->duration_ms = MAXIMUM(time_ms - wait->begin.time_ms, 0);
    put_integer(scribe->arena, &chronicle->timeline.items[wait->row], "duration_ms",
                wait->duration_ms);
}

/* A new pod takes on its group's reason, which the very next cycle may find to be out of date. */
static void drop_if_fleeting(struct scribe *scribe)
{
    struct chronicle *chronicle = scribe->chronicle;
    const struct wait *wait = &chronicle->waits.items[chronicle->waits.count - 1];
    struct doc *row = &chronicle->timeline.items[wait->row];

    if (wait->begin.cycle || wait->duration_ms >= SECOND_MS)
        return;
    memmove(row, row + 1, (--chronicle->timeline.count - wait->row) * sizeof(*row));
    chronicle->waits.count--;
}

/* A pod waits for its group's reason, but only while it has no node. */
static void follow_wait(struct scribe *scribe)
{
    struct chronicle *chronicle = scribe->chronicle;
    const bool waits = scribe->reason.code != REASON_NONE && chronicle->uid &&
                       !chronicle->deleted.position && !chronicle->node;

    if (chronicle->waiting) {
        if (waits && reason_same(&chronicle->waits.items[chronicle->waits.count - 1].reason,
                                 &scribe->reason))
            return;
        measure_wait(scribe, scribe->now.time_ms);
        drop_if_fleeting(scribe);
    }
    chronicle->waiting = waits;
    if (!waits)
        return;
    ARENA_PUSH(scribe->arena, &chronicle->waits,
               {scribe->now, 0, scribe->reason, chronicle->timeline.count, chronicle->group});
    put_reason(scribe->arena, add_row(scribe, "waiting", NULL), &scribe->reason);
}

/* Objects. */

static void note_arrival(struct scribe *scribe, const struct history_entry *entry,
                         const struct decoded_object *decoded, const char *message)
{
    struct chronicle *chronicle = scribe->chronicle;

    chronicle->uid = arena_copy_text(scribe->arena, decoded->uid);
    chronicle->created_ms =
        doc_time_ms(doc_path(&decoded->doc, "metadata.creationTimestamp"), scribe->now.time_ms);
    chronicle->appeared = scribe->now;
    chronicle->inherited = entry->inherited;
    chronicle->deleted = (struct instant){0};
    chronicle->deleted_how = chronicle->node = NULL;
    if (entry->inherited || scribe->now.time_ms - chronicle->created_ms > MINUTE_MS)
        add_row(
            scribe, "first-seen",
            arena_printf(scribe->arena, "created at %s", time_format(chronicle->created_ms).text));
    else
        add_row(scribe, "created", message);
}

static void start_afresh(struct scribe *scribe)
{
    struct chronicle *chronicle = scribe->chronicle;

    *chronicle = (struct chronicle){.confs = chronicle->confs, .pods = chronicle->pods};
    scribe->reason = (struct reason){0};
}

static void see_group(struct scribe *scribe, const struct history_entry *entry,
                      const struct decoded_object *decoded)
{
    struct chronicle *chronicle = scribe->chronicle;
    struct arena *arena = scribe->arena;
    const bool known = chronicle->uid && text_equal(chronicle->uid, decoded->uid);
    const char *queue = doc_text(doc_path(&decoded->doc, "spec.queue"));

    if (entry->record.object.change == OBJECT_DELETED) {
        if (known || is_about_pod(scribe))
            scribe->reason = (struct reason){0};
        if (known) {
            chronicle->deleted = scribe->now;
            add_row(scribe, "deleted", NULL);
        }
        return;
    }
    if (!known && !is_about_pod(scribe)) {
        const int64_t minimum = doc_integer(doc_path(&decoded->doc, "spec.minMember"), 0);

        start_afresh(scribe);
        chronicle->group = arena_copy_text(arena, decoded->name);
        note_arrival(scribe, entry, decoded,
                     arena_printf(arena, "needs %s", counted(arena, minimum, "member")));
    }
    if (*queue || !chronicle->queue)
        chronicle->queue = arena_copy_text(arena, queue);
    if (!is_about_pod(scribe))
        chronicle->phase =
            arena_copy_text(arena, doc_text(doc_path(&decoded->doc, "status.phase")));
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
    *member = (struct chronicle_member){member->name,
                                        .uid = arena_copy_text(scribe->arena, decoded->uid)};
    if (is_about_pod(scribe))
        note_arrival(scribe, entry, decoded,
                     scribe->chronicle->uid ? "again, under that name" : NULL);
    return member;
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
    if (member->accounted_for)
        return;
    member->accounted_for = true;

    const char *how = *cause ? arena_printf(scribe->arena, "not by this scheduler (%s)", cause)
                             : "not by this scheduler";

    if (is_about_pod(scribe))
        chronicle->deleted_how = how;
    add_pod_row(scribe, "pod-deleted", member->name, "", arena_printf(scribe->arena, ", %s", how));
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
        add_row(scribe, "placed", arena_printf(arena, "on %s, by no decision on record", node));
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
    if (is_about_pod(scribe))
        follow_pod(scribe, &decoded->doc);
    if (doc_path(&decoded->doc, "metadata.deletionTimestamp"))
        note_deletion(scribe, member, &decoded->doc);
    if (pod_has_finished(&decoded->doc) && !member->accounted_for) {
        member->accounted_for = true;
        add_pod_row(
            scribe, "pod-finished", member->name, "",
            arena_printf(scribe->arena, ", %s", doc_text(doc_path(&decoded->doc, "status.phase"))));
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
        add_row(scribe, "conf-changed", NULL);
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
    const bool stands = fate->outcome == OUTCOME_APPLIED || fate->outcome == OUTCOME_PENDING;
    const char *remark = fate_remark(arena, fate);

    if (decision->type == DECISION_BIND) {
        add_pod_row(scribe, "bound", decision->name, arena_printf(arena, " to %s", decision->node),
                    remark);
        if (stands)
            ARENA_PUSH(arena, &chronicle->binds, past_decision_of(scribe, decision, fate->outcome));
        if (stands && is_about_pod(scribe))
            chronicle->node = arena_copy_text(arena, decision->node);
        return;
    }
    add_pod_row(scribe, "evicted", decision->name,
                arena_printf(arena, " from %s%s%s", decision->node,
                             *decision->beneficiary ? " for " : "", decision->beneficiary),
                arena_printf(arena, ", %s%s", reason_sentence(arena, &decision->reason), remark));
    if (stands)
        chronicle->eviction = past_decision_of(scribe, decision, fate->outcome);
    if (stands && member)
        member->accounted_for = true;
}

static bool concerns(const struct scribe *scribe, const struct decision *decision)
{
    const struct subject *subject = scribe->subject;
    const char *group = scribe->chronicle->group;

    if (!text_equal(decision->namespace, subject->namespace))
        return false;
    if (is_about_pod(scribe) && decision_is_about_pod(decision))
        return text_equal(decision->name, subject->name);
    /* A group may have had its reason since before the pod was made. */
    if (is_about_pod(scribe) && !group)
        return text_list_has(&scribe->groups, decision->name);
    return group && text_equal(decision_group_name(decision), group);
}

static void see_group_decision(struct scribe *scribe, const struct decision *decision)
{
    struct arena *arena = scribe->arena;

    if (*decision->queue)
        scribe->chronicle->queue = arena_copy_text(arena, decision->queue);
    if (decision->type == DECISION_UNSCHEDULABLE || decision->type == DECISION_SCHEDULABLE)
        scribe->reason = reason_copy(arena, &decision->reason);
    else if (is_about_pod(scribe))
        return;
    else if (decision->type == DECISION_ENQUEUE)
        add_row(scribe, "admitted", arena_printf(arena, "to queue %s", decision->queue));
    else if (decision->type == DECISION_DEQUEUE)
        put_reason(arena, add_row(scribe, "dequeued", NULL), &decision->reason);
    else if (decision->type == DECISION_PHASE)
        add_row(scribe, "phase", PHASE_NAMES[decision->phase]);
}

static bool see_cycle(struct scribe *scribe, const struct history_entry *entry, struct error *error)
{
    for (uint32_t index = 0; index < entry->verdict.decisions.count; index++) {
        const struct decision *decision = &entry->verdict.decisions.items[index];

        if (!concerns(scribe, decision))
            continue;
        if (!decision_is_about_pod(decision))
            see_group_decision(scribe, decision);
        if (decision->type != DECISION_BIND && decision->type != DECISION_EVICT)
            continue;
        if (!outcomes_resolve(&scribe->outcomes, entry, error))
            return false;
        see_past_decision(scribe, decision, &scribe->outcomes.fates[index]);
    }
    return true;
}

static bool see_object(struct scribe *scribe, const struct history_entry *entry,
                       struct error *error)
{
    struct decoded_object decoded;

    if (!object_decode(entry->arena, &entry->record.object, &decoded, error))
        return false;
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
    if (entry->record.type == RECORD_CONFIG)
        see_conf(scribe, &entry->record);
    if ((entry->record.type == RECORD_OBJECT && !see_object(scribe, entry, error)) ||
        !see_cycle(scribe, entry, error))
        return false;
    follow_wait(scribe);
    return true;
}

bool chronicle_read(struct inquiry *inquiry, const struct subject *subject, uint64_t end,
                    int64_t end_ms, struct chronicle *chronicle, struct error *error)
{
    struct scribe scribe = {inquiry, inquiry->arena, subject, chronicle, .end = end};

    *chronicle = (struct chronicle){0};

    const bool ok =
        (!is_about_pod(&scribe) ||
         subject_groups(inquiry->history, subject, scribe.arena, &scribe.groups, error)) &&
        subject_history(inquiry->history, subject, JOURNAL_CLASS(RECORD_CONFIG), see_record,
                        &scribe, error);

    if (chronicle->waiting)
        measure_wait(&scribe, end_ms);
    outcomes_deinit(&scribe.outcomes);
    table_deinit(&scribe.members);
    return ok;
}
