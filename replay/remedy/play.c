/* A start can take several cycles: a Volcano Job gets its pods only once it is admitted, and
 * victims must go before their room is free. So between cycles this stands in for the API server,
 * the kubelets and the controllers, for all groups alike, since a rival that is admitted too may
 * take the room. It goes on only while the group itself gets somewhere. Every change is an edit of
 * an object, and is taken back at the end. */
#include "replay/remedy/play.h"

#include "core/base/rows.h"
#include "core/base/text.h"
#include "replay/history/subject.h"
#include "replay/remedy/claims.h"
#include "replay/scenario/guess.h"

/* Admission, eviction and bind, with some to spare. */
#define ROUND_LIMIT 5

enum advance {
    ADVANCE_NONE,
    ADVANCE_SOME,
    ADVANCE_START,
};

static enum advance advance_in(const struct play *play, const struct verdict *verdict)
{
    enum advance advance = ADVANCE_NONE;

    ARRAY_EACH (decision, &verdict->decisions) {
        if (!text_equal(decision->namespace, play->namespace) ||
            !text_equal(decision_group_name(decision), play->group))
            continue;
        if (decision->type == DECISION_BIND &&
            (!play->pod || text_equal(decision->name, play->pod)))
            return ADVANCE_START;
        if (decision->type == DECISION_ENQUEUE || decision->type == DECISION_PIPELINE)
            advance = ADVANCE_SOME;
    }
    return advance;
}

static void make_pods(struct play *play, struct edits *edits, const struct doc *group)
{
    const char *namespace = doc_text(doc_path(group, "metadata.namespace"));
    const char *name = doc_text(doc_path(group, "metadata.name"));
    const struct start_record *start = core_status(edits->core).start;

    if (!start || !start->settings.scheduler_names.count ||
        query_group_pods(edits->core, object_key(&edits->arena, namespace, name), &edits->arena)
            .count)
        return;

    const struct doc pods =
        guess_pods(&edits->arena, group, *start->settings.scheduler_names.items);
    const struct doc class = edits_read(edits, KIND_PRIORITY_CLASS, "",
                                        doc_text(doc_path(group, "spec.priorityClassName")));

    for (uint32_t index = 0; index < pods.count; index++) {
        put_integer(&edits->arena, doc_edit(&pods.items[index], "spec"), "priority",
                    doc_integer(doc_get(&class, "value"), 0));
        edits_put(edits, KIND_POD, &pods.items[index]);
    }

    const bool own = text_equal(namespace, play->namespace) && text_equal(name, play->group);

    play->guessed |= own;
    play->rivals_so_far += !own;
}

/* The pod goes, and if it has an owner, a pending one takes its name. */
static void replace_victim(struct edits *edits, struct doc pod, const struct decision *eviction)
{
    struct arena *arena = &edits->arena;

    edits_delete(edits, KIND_POD, eviction->namespace, eviction->name);
    edits_release_claims(edits, &pod);
    if (!doc_path(&pod, "metadata.ownerReferences"))
        return;

    const struct doc *claims = doc_path(&pod, "status.resourceClaimStatuses");

    doc_remove(&pod, "status");
    if (claims)
        *doc_open(arena, &pod, "status.resourceClaimStatuses") = *claims;
    put_text(arena, doc_open(arena, &pod, "status"), "phase", "Pending");
    doc_remove(doc_edit(&pod, "spec"), "nodeName");
    doc_remove(doc_open(arena, &pod, "metadata.annotations"), DECISION_ANNOTATION);
    edits_put(edits, KIND_POD, &pod);
}

static void carry_out(struct play *play, struct edits *edits, const struct decision *decision)
{
    struct arena *arena = &edits->arena;
    const enum kind kind = decision_is_about_pod(decision) ? KIND_POD : KIND_POD_GROUP;
    struct doc object = edits_read(edits, kind, decision->namespace, decision->name);

    if (!doc_is(&object, DOC_MAP))
        return;
    if (decision->type == DECISION_EVICT) {
        replace_victim(edits, object, decision);
        return;
    }
    if (decision->type == DECISION_BIND) {
        edits_reserve_claims(edits, decision);
        *doc_open(arena, &object, "spec.nodeName") = doc_of_text(decision->node);
        *doc_open(arena, &object, "status.phase") = doc_of_text("Running");
    } else if (decision->type == DECISION_PIPELINE && decision->nominate) {
        *doc_open(arena, &object, "status.nominatedNodeName") = doc_of_text(decision->node);
    } else if (kind == KIND_POD_GROUP && decision->phase != PHASE_NONE) {
        *doc_open(arena, &object, "status.phase") = doc_of_text(PHASE_NAMES[decision->phase]);
    } else {
        return;
    }
    edits_put(edits, kind, &object);
    if (decision->type == DECISION_ENQUEUE)
        make_pods(play, edits, &object);
}

/* Returns whether there were any. */
static bool remove_terminating_pods(struct edits *edits)
{
    const struct object_list pods = query_terminating_pods(edits->core, &edits->arena);

    ARRAY_EACH (pod, &pods) {
        const struct doc gone = edits_read(edits, KIND_POD, (*pod)->namespace, (*pod)->name);

        edits_delete(edits, KIND_POD, (*pod)->namespace, (*pod)->name);
        edits_release_claims(edits, &gone);
    }
    return pods.count;
}

static enum advance play_round(struct play *play, struct edits *edits,
                               struct group_obstacle *obstacle)
{
    struct query *query = play->query;
    struct verdict verdict;
    struct error error;

    if (obstacle)
        *obstacle = query_obstacle(query, object_key(&edits->arena, play->namespace, play->group));
    else
        query_decide(query);
    play->unanswered += query->unanswered;
    if (query->unanswered)
        return ADVANCE_NONE;
    ASSERT(verdict_unpack(&edits->arena, buffer_bytes(&query->verdict), &verdict, &error));

    const enum advance advance = advance_in(play, &verdict);
    const struct object *group =
        core_find(query->core, KIND_POD_GROUP, play->namespace, play->group);
    const struct reason *recorded = group ? query_recorded_reason(query->core, group) : NULL;

    /* A promise that still stands is not decided again. */
    if (advance == ADVANCE_START ||
        (advance == ADVANCE_NONE && !(recorded && recorded->code == REASON_AWAITING_ROOM)))
        return advance;

    const bool freed = remove_terminating_pods(edits);

    ARRAY_EACH (decision, &verdict.decisions)
        carry_out(play, edits, decision);
    return freed ? ADVANCE_SOME : advance;
}

bool play_starts(struct play *play, struct group_obstacle *obstacle)
{
    struct edits edits = {.core = play->query->core};
    enum advance advance = ADVANCE_SOME;

    play->rivals_so_far = 0;
    for (int round = 0; advance == ADVANCE_SOME && round < ROUND_LIMIT; round++)
        advance = play_round(play, &edits, obstacle);
    edits_undo(&edits);
    if (advance == ADVANCE_START)
        play->guessed_rivals = play->rivals_so_far;
    return advance == ADVANCE_START;
}
