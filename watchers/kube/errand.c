#include "watchers/kube/errand.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/pack.h"
#include "watchers/alarm.h"
#include "watchers/kube/requests.h"
#include "watchers/log.h"

#define FIRST_BACKOFF_MS 100
#define LONGEST_BACKOFF_MS (20 * SECOND_MS)
#define REFUSAL_DELAY_MS SECOND_MS
#define FIRST_CONFLICT_WAIT_MS 500
#define STALE_CONFLICT_LIMIT 4
/* A server that is starting forbids everything, and the core does not repeat a report. */
#define FORBIDDEN_REPORT_RETRIES 7

/* The parcels. */

static struct write *head(const struct errand *errand)
{
    return errand->parcels.items[0].write;
}

static bool is_intent(const struct write *write)
{
    return write->intent.cycle;
}

static bool is_change(const struct write *write)
{
    return write->type == WRITE_STATUS || write->type == WRITE_UPDATE;
}

static void start_afresh(struct errand *errand)
{
    free(errand->refusal);
    buffer_deinit(&errand->fetched);
    *errand = (struct errand){.uid = errand->uid, .kind = errand->kind, .parcels = errand->parcels};
}

static void drop(struct errand *errand, uint32_t index)
{
    struct parcel *parcel = &errand->parcels.items[index];

    write_destroy(parcel->write);
    memmove(parcel, parcel + 1, (--errand->parcels.count - index) * sizeof(*parcel));
    errand->taken -= index < errand->taken;
}

void errand_deinit(struct errand *errand)
{
    ARRAY_EACH (parcel, &errand->parcels)
        write_destroy(parcel->write);
    ARRAY_DEINIT(&errand->parcels);
    start_afresh(errand);
}

/* Whether merging `later` leaves no trace of `earlier`. */
static bool overwrites(const struct doc *later, const struct doc *earlier)
{
    DOC_EACH_MEMBER (member, earlier) {
        const struct doc *value = doc_edit((struct doc *)later, member->key);

        if (!value || !overwrites(value, &member->value))
            return false;
        if (!text_equal(member->key, "conditions"))
            continue;
        DOC_EACH_ITEM (condition, &member->value)
            if (!doc_find(value, "type", doc_text(doc_get(condition, "type"))))
                return false;
    }
    return true;
}

void errand_add(struct errand *errand, struct write *write)
{
    for (uint32_t i = errand->parcels.count; write->type == WRITE_STATUS && i-- > errand->taken;) {
        const struct write *earlier = errand->parcels.items[i].write;

        if (earlier->type == WRITE_STATUS && !is_intent(earlier) &&
            overwrites(&write->changes, &earlier->changes))
            drop(errand, i);
    }
    ARRAY_PUSH(&errand->parcels, (struct parcel){.write = write});
}

/* A report on why a pod waits would come too late, or hold up its bind. The core needs no word of
 * a nomination whose pod it sees bound. */
static void drop_overtaken_reports(struct errand *errand, const struct deposit *pod)
{
    bool placed = pod->node;

    ARRAY_EACH (parcel, &errand->parcels)
        placed |= parcel->write->type == WRITE_BIND;
    for (uint32_t i = errand->parcels.count; placed && i-- > 0;) {
        const struct write *write = errand->parcels.items[i].write;

        if (is_intent(write) && !(pod->node && write->type == WRITE_STATUS))
            continue;
        drop(errand, i);
        if (!i && !errand->taken)
            start_afresh(errand);
    }
}

/* How many of the first would share a request. */
static uint32_t batch_size(const struct errand *errand)
{
    uint32_t size = 1;

    while (is_change(head(errand)) && size < errand->parcels.count &&
           errand->parcels.items[size].write->type == head(errand)->type)
        size++;
    return size;
}

/* Endings. */

static void post_notices(struct errand *errand, const struct errand_world *world)
{
    for (uint32_t i = 0; i < errand->taken; i++) {
        struct parcel *parcel = &errand->parcels.items[i];

        if (parcel->effective && parcel->write->notice.reason)
            world->on_notice(world->context, parcel->write);
        parcel->effective = false;
    }
}

/* The core sees for itself that a pod is bound or going. A change may be hidden by a later one. */
static void conclude(struct errand *errand, const struct errand_world *world, const char *refusal)
{
    errand->taken = MAXIMUM(errand->taken, 1);
    if (refusal)
        log_warning("a write to %s %s%s%s was refused: %s", kind_info(errand->kind)->name,
                    head(errand)->namespace, *head(errand)->namespace ? "/" : "",
                    head(errand)->name, refusal);
    else
        post_notices(errand, world);
    while (errand->taken) {
        const struct write *write = head(errand);

        if (is_intent(write) && (refusal || is_change(write)))
            world->on_outcome(world->context,
                              &(struct closure){write->intent, 1,
                                                refusal ? OUTCOME_FAILED : OUTCOME_APPLIED,
                                                refusal ? refusal : ""});
        drop(errand, 0);
    }
    start_afresh(errand);
}

static void hold(struct errand *errand, const struct errand_world *world, enum errand_hold why,
                 int64_t due_ms)
{
    errand->hold = why;
    errand->due_ms = due_ms;
    errand->list = depot_list_number(world->depot, errand->kind);
    if (why != HOLD_ECHO && why != HOLD_REFUSAL)
        errand->taken = 0;
}

static void note_refusal(struct errand *errand, const char *message)
{
    free(errand->refusal);
    errand->refusal = memory_copy_text(message);
}

/* Reviewing. */

/* Ends the first writes if the depot says how they end. */
static bool try_to_conclude(struct errand *errand, const struct errand_world *world,
                            const struct deposit *deposit, int64_t now_ms)
{
    const struct write *write = head(errand);
    const char *refusal = NULL;

    if (write->type == WRITE_BIND && deposit->node) {
        if (deposit->node != depot_node_mark(doc_text(doc_path(&write->changes, "spec.nodeName"))))
            refusal = "the pod is already bound to another node";
    } else if (errand->hold == HOLD_REFUSAL && now_ms >= errand->due_ms) {
        refusal = errand->refusal;
    } else if (write->type == WRITE_EVICT) {
        if (!deposit->ending)
            return false;
    } else if (!is_change(write) || errand->hold != HOLD_ECHO ||
               deposit->version < errand->version) {
        return false;
    }
    conclude(errand, world, refusal);
    return true;
}

static bool is_held(struct errand *errand, const struct errand_world *world,
                    const struct deposit *deposit, int64_t now_ms)
{
    /* A list begun since the server said yes must show the effect, unless the server lost it. */
    bool relisted = depot_list_number(world->depot, errand->kind) > errand->list &&
                    !depot_is_listing(world->depot, errand->kind);

    switch (errand->hold) {
    case HOLD_NONE:
        return false;
    case HOLD_REFUSAL:
        return true;
    case HOLD_ECHO:
        if (!relisted)
            return true;
        start_afresh(errand);
        return false;
    default:
        if (now_ms < errand->due_ms &&
            !(errand->hold == HOLD_NEWER && (relisted || deposit->version > errand->version)))
            return true;
        errand->hold = HOLD_NONE;
        errand->due_ms = 0;
        return false;
    }
}

static enum errand_need need_of(const struct write *write)
{
    if (!is_intent(write))
        return ERRAND_REPORT;
    if (write->type != WRITE_STATUS)
        return ERRAND_PLACEMENT;
    return write->can_wait ? ERRAND_PHASE : ERRAND_AWAITED;
}

enum errand_need errand_review(struct errand *errand, const struct errand_world *world,
                               int64_t now_ms)
{
    const struct deposit *deposit = depot_find(world->depot, errand->kind, errand->uid);
    enum errand_need need = ERRAND_REPORT;

    if (!deposit)
        return ERRAND_DONE;
    if (errand->kind == KIND_POD)
        drop_overtaken_reports(errand, deposit);
    while (errand->parcels.count && try_to_conclude(errand, world, deposit, now_ms))
        continue;
    if (!errand->parcels.count)
        return ERRAND_DONE;
    if (is_held(errand, world, deposit, now_ms))
        return ERRAND_WAIT;
    ARRAY_EACH (parcel, &errand->parcels)
        need = MINIMUM(need, need_of(parcel->write));
    return need;
}

/* Asking. */

static bool fetch(struct errand *errand, struct api_request *request)
{
    request->verb = API_GET;
    request->target = api_target_of(errand->kind, head(errand)->namespace, head(errand)->name);
    errand->fetching = true;
    return true;
}

static bool merge_taken(struct errand *errand, struct arena *arena, struct doc *object)
{
    bool changed = false;

    for (uint32_t i = 0; i < errand->taken; i++) {
        struct parcel *parcel = &errand->parcels.items[i];

        if (write_merge(arena, object, &parcel->write->changes))
            changed = parcel->effective = true;
    }
    return changed;
}

static bool prepare_change(struct errand *errand, const struct errand_world *world,
                           struct arena *arena, struct api_request *request)
{
    struct doc *original = ARENA_NEW(arena, struct doc);
    struct doc *merged = ARENA_NEW(arena, struct doc);

    if (errand->fetched.size) {
        *original = unpack_trusted(arena, buffer_bytes(&errand->fetched));
        buffer_deinit(&errand->fetched);
    } else if (!depot_form(world->depot, errand->kind, errand->uid, arena, original)) {
        ASSERT(request_may_fetch(errand->kind));
        return fetch(errand, request);
    }
    if (errand->version != api_version_number(original))
        errand->stale_conflicts = 0;
    errand->version = api_version_number(original);
    *merged = doc_copy(arena, original);
    if (merge_taken(errand, arena, merged)) {
        request_change(request, arena, head(errand), original, merged);
        return true;
    }
    if (head(errand)->type == WRITE_EVICT)
        errand->step = STEP_DELETE;
    else
        hold(errand, world, HOLD_ECHO, 0);
    return false;
}

bool errand_prepare(struct errand *errand, const struct errand_world *world, struct arena *arena,
                    struct api_request *request)
{
    errand->taken = batch_size(errand);
    errand->fetching = false;
    if (errand->step == STEP_CHECK)
        return fetch(errand, request);
    if (errand->step == STEP_DELETE)
        request_deletion(request, arena, head(errand));
    else if (head(errand)->type == WRITE_BIND)
        request_binding(request, arena, head(errand));
    else
        return prepare_change(errand, world, arena, request);
    errand->parcels.items[0].effective = true;
    return true;
}

/* Answers. */

static void retry(struct errand *errand, const struct errand_world *world, int64_t now_ms,
                  int64_t least_wait_ms)
{
    int64_t wait_ms = backoff_ms(&errand->failures, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);

    hold(errand, world, HOLD_RETRY, now_ms + MAXIMUM(wait_ms, least_wait_ms));
}

/* The answer to a refused binding is in the pod. A conflict that the pod does not explain was a
 * race with another write to it. */
static void take_check(struct errand *errand, const struct errand_world *world,
                       const struct doc *pod, int64_t now_ms)
{
    errand->step = STEP_WRITE;
    if (*doc_text(doc_path(pod, "spec.nodeName")))
        hold(errand, world, HOLD_ECHO, 0);
    else if (errand->conflicted && !doc_path(pod, "metadata.deletionTimestamp") &&
             !doc_count(doc_path(pod, "spec.schedulingGates")))
        retry(errand, world, now_ms, 0);
    else
        hold(errand, world, HOLD_REFUSAL, now_ms + REFUSAL_DELAY_MS);
}

static void take_fetched(struct errand *errand, const struct errand_world *world,
                         const struct doc *object, int64_t now_ms)
{
    const char *uid = doc_text(doc_path(object, "metadata.uid"));

    if (!*uid) {
        retry(errand, world, now_ms, 0);
    } else if (!text_equal(uid, errand->uid)) {
        errand->version = INT64_MAX; /* Only its removal is left for the watch to show. */
        hold(errand, world, HOLD_ECHO, 0);
    } else if (errand->step == STEP_CHECK) {
        take_check(errand, world, object, now_ms);
    } else {
        pack_doc(&errand->fetched, object);
    }
}

static void take_accepted(struct errand *errand, const struct errand_world *world,
                          const struct api_answer *answer)
{
    if (head(errand)->type == WRITE_EVICT && errand->step == STEP_WRITE) {
        errand->step = STEP_DELETE;
        return;
    }
    post_notices(errand, world);
    errand->version = MAXIMUM(errand->version, api_version_number(answer->body));
    hold(errand, world, HOLD_ECHO, 0);
}

static void take_conflict(struct errand *errand, const struct errand_world *world, int64_t now_ms)
{
    int64_t wait_ms =
        backoff_ms(&errand->stale_conflicts, FIRST_CONFLICT_WAIT_MS, LONGEST_BACKOFF_MS);

    if (errand->stale_conflicts > STALE_CONFLICT_LIMIT)
        world->on_stale(world->context, errand->kind);
    hold(errand, world, HOLD_NEWER, now_ms + wait_ms);
}

static void take_refusal(struct errand *errand, const struct errand_world *world,
                         const struct api_answer *answer, int64_t now_ms)
{
    bool binding = head(errand)->type == WRITE_BIND && !errand->fetching;

    errand->conflicted = answer->status == STATUS_CONFLICT;
    note_refusal(errand, answer->message);
    if (errand->conflicted && !binding && errand->step == STEP_WRITE)
        take_conflict(errand, world, now_ms);
    else if (!errand->conflicted && now_ms < errand->doubt_until_ms)
        hold(errand, world, HOLD_RETRY, errand->doubt_until_ms);
    else if (answer->status == STATUS_FORBIDDEN && !is_intent(head(errand)) &&
             errand->failures < FORBIDDEN_REPORT_RETRIES)
        retry(errand, world, now_ms, 0);
    else if (binding && (errand->conflicted || errand->doubt_until_ms))
        errand->step = STEP_CHECK;
    else
        hold(errand, world, HOLD_REFUSAL, now_ms + REFUSAL_DELAY_MS);
}

void errand_answered(struct errand *errand, const struct errand_world *world,
                     const struct api_answer *answer, int64_t now_ms)
{
    switch (answer->result) {
    case API_ACCEPTED:
        if (errand->fetching)
            take_fetched(errand, world, answer->body, now_ms);
        else
            take_accepted(errand, world, answer);
        break;
    case API_REFUSED:
        take_refusal(errand, world, answer, now_ms);
        break;
    case API_UNKNOWN:
        if (!errand->fetching)
            errand->doubt_until_ms = now_ms + world->late_write_ms;
        retry(errand, world, now_ms, answer->retry_after_ms);
        break;
    case API_PUT_OFF:
        /* An unreachable server is the writer's concern, and no fault of this object's. */
        if (answer->status == STATUS_TOO_MANY_REQUESTS)
            retry(errand, world, now_ms, answer->retry_after_ms);
        else
            hold(errand, world, HOLD_RETRY, now_ms);
        break;
    }
}
