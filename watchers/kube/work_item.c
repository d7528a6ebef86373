#include "watchers/kube/work_item.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/pack.h"
#include "watchers/kube/claim_protobuf.h"
#include "watchers/kube/requests.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

#define FIRST_BACKOFF_MS 100
#define LONGEST_BACKOFF_MS (20 * SECOND_MS)
#define REFUSAL_DELAY_MS SECOND_MS
#define FIRST_CONFLICT_WAIT_MS 500
#define STALE_CONFLICT_LIMIT 4
/* A server that is starting forbids everything, and the core does not repeat a report. */
#define FORBIDDEN_REPORT_RETRIES 7

/* The parcels. */

static struct write *head(const struct work_item *work_item)
{
    return work_item->parcels.items[0].write;
}

static bool is_intent(const struct write *write)
{
    return write->intent.cycle;
}

static bool is_change(const struct write *write)
{
    return write->type == WRITE_STATUS || write->type == WRITE_UPDATE;
}

static void start_afresh(struct work_item *work_item)
{
    free(work_item->refusal);
    buffer_deinit(&work_item->fetched);
    *work_item = (struct work_item){
        .uid = work_item->uid, .kind = work_item->kind, .parcels = work_item->parcels};
}

static void drop(struct work_item *work_item, uint32_t index)
{
    struct parcel *parcel = &work_item->parcels.items[index];

    write_destroy(parcel->write);
    memmove(parcel, parcel + 1, (--work_item->parcels.count - index) * sizeof(*parcel));
    work_item->taken -= index < work_item->taken;
}

void work_item_deinit(struct work_item *work_item)
{
    ARRAY_EACH (parcel, &work_item->parcels)
        write_destroy(parcel->write);
    ARRAY_DEINIT(&work_item->parcels);
    start_afresh(work_item);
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

void work_item_add(struct work_item *work_item, struct write *write)
{
    for (uint32_t i = work_item->parcels.count;
         write->type == WRITE_STATUS && i-- > work_item->taken;) {
        const struct write *earlier = work_item->parcels.items[i].write;

        if (earlier->type == WRITE_STATUS && !is_intent(earlier) &&
            overwrites(&write->changes, &earlier->changes))
            drop(work_item, i);
    }
    ARRAY_PUSH(&work_item->parcels, (struct parcel){.write = write});
}

/* A report on why a pod waits would come too late, or hold up its bind. The core needs no word of
 * a nomination whose pod it sees bound. */
static void drop_overtaken_reports(struct work_item *work_item, const struct deposit *pod)
{
    bool placed = pod->node;

    ARRAY_EACH (parcel, &work_item->parcels)
        placed |= parcel->write->type == WRITE_BIND;
    for (uint32_t i = work_item->parcels.count; placed && i-- > 0;) {
        const struct write *write = work_item->parcels.items[i].write;

        if (is_intent(write) && !(pod->node && write->type == WRITE_STATUS))
            continue;
        drop(work_item, i);
        if (!i && !work_item->taken)
            start_afresh(work_item);
    }
}

/* How many of the first would share a request. What may have landed takes no newcomer along, lest
 * it be blamed for the newcomer's refusal. */
static uint32_t batch_size(const struct work_item *work_item)
{
    uint32_t size = 1;

    while (is_change(head(work_item)) && size < work_item->parcels.count &&
           work_item->parcels.items[size].write->type == head(work_item)->type &&
           work_item->parcels.items[size].in_doubt == work_item->parcels.items[0].in_doubt)
        size++;
    return size;
}

/* Endings. */

static void post_notices(struct work_item *work_item, const struct work_item_world *world)
{
    for (uint32_t i = 0; i < work_item->taken; i++) {
        struct parcel *parcel = &work_item->parcels.items[i];

        if (parcel->effective && parcel->write->notice.reason)
            world->on_notice(world->context, parcel->write);
        parcel->effective = false;
    }
}

/* The core sees for itself that a pod is bound or going. A change may be hidden by a later one. */
static void conclude(struct work_item *work_item, const struct work_item_world *world,
                     const char *refusal)
{
    work_item->taken = MAXIMUM(work_item->taken, 1);
    if (refusal)
        log_warning("a write to %s %s%s%s was refused: %s", kind_info(work_item->kind)->name,
                    head(work_item)->namespace, *head(work_item)->namespace ? "/" : "",
                    head(work_item)->name, refusal);
    else
        post_notices(work_item, world);
    while (work_item->taken) {
        const struct write *write = head(work_item);

        if (is_intent(write) && (refusal || is_change(write)))
            world->on_outcome(world->context,
                              &(struct closure){write->intent, 1,
                                                refusal ? OUTCOME_FAILED : OUTCOME_APPLIED,
                                                refusal ? refusal : ""});
        else if (refusal && write->prepares.cycle)
            world->on_outcome(world->context,
                              &(struct closure){write->prepares, 1, OUTCOME_FAILED, refusal});
        drop(work_item, 0);
    }
    start_afresh(work_item);
}

static void hold(struct work_item *work_item, const struct work_item_world *world,
                 enum work_item_hold why, int64_t due_ms)
{
    work_item->hold = why;
    work_item->due_ms = due_ms;
    work_item->list = object_cache_lists_asked(world->object_cache, work_item->kind);
    if (why != HOLD_ECHO && why != HOLD_REFUSAL)
        work_item->taken = 0;
}

static void note_refusal(struct work_item *work_item, const char *message)
{
    free(work_item->refusal);
    work_item->refusal = memory_copy_text(message);
}

/* Reviewing. */

/* Ends the first writes if the object cache says how they end. */
static bool try_to_conclude(struct work_item *work_item, const struct work_item_world *world,
                            const struct deposit *deposit, int64_t now_ms)
{
    const struct write *write = head(work_item);
    const char *refusal = NULL;

    if (write->type == WRITE_BIND && deposit->node) {
        if (deposit->node !=
            object_cache_node_mark(doc_text(doc_path(&write->changes, "spec.nodeName"))))
            refusal = "the pod is already bound to another node";
    } else if (work_item->hold == HOLD_REFUSAL && now_ms >= work_item->due_ms) {
        refusal = work_item->refusal;
    } else if (write->type == WRITE_EVICT) {
        if (!deposit->ending)
            return false;
    } else if (!is_change(write) || work_item->hold != HOLD_ECHO ||
               deposit->version < work_item->version) {
        return false;
    }
    conclude(work_item, world, refusal);
    return true;
}

static bool is_held(struct work_item *work_item, const struct work_item_world *world,
                    const struct deposit *deposit, int64_t now_ms)
{
    /* A list asked for since the server said yes must show the effect, unless the server lost it.
     */
    bool relisted =
        object_cache_list_number(world->object_cache, work_item->kind) > work_item->list &&
        !object_cache_is_listing(world->object_cache, work_item->kind);

    switch (work_item->hold) {
    case HOLD_NONE:
        return false;
    case HOLD_REFUSAL:
        return true;
    case HOLD_ECHO:
        if (!relisted)
            return true;
        start_afresh(work_item);
        return false;
    default:
        if (now_ms < work_item->due_ms &&
            !(work_item->hold != HOLD_RETRY && (relisted || deposit->version > work_item->version)))
            return true;
        work_item->listed_in_doubt |= work_item->hold == HOLD_LIST && relisted;
        work_item->hold = HOLD_NONE;
        work_item->due_ms = 0;
        return false;
    }
}

static enum work_item_need need_of(const struct write *write)
{
    if (write->prepares.cycle)
        return WORK_PLACEMENT;
    if (!is_intent(write))
        return WORK_REPORT;
    if (write->type != WRITE_STATUS)
        return WORK_PLACEMENT;
    return write->can_wait ? WORK_PHASE : WORK_AWAITED;
}

enum work_item_need work_item_review(struct work_item *work_item,
                                     const struct work_item_world *world, int64_t now_ms)
{
    const struct deposit *deposit =
        object_cache_find(world->object_cache, work_item->kind, work_item->uid);
    enum work_item_need need = WORK_REPORT;

    if (!deposit)
        return WORK_DONE;
    if (work_item->kind == KIND_POD)
        drop_overtaken_reports(work_item, deposit);
    while (work_item->parcels.count && try_to_conclude(work_item, world, deposit, now_ms))
        continue;
    if (!work_item->parcels.count)
        return WORK_DONE;
    if (is_held(work_item, world, deposit, now_ms))
        return WORK_WAIT;
    ARRAY_EACH (parcel, &work_item->parcels)
        need = MINIMUM(need, need_of(parcel->write));
    return need;
}

/* Asking. */

static bool fetch(struct work_item *work_item, struct api_request *request)
{
    request->verb = API_GET;
    request->target =
        api_target_of(work_item->kind, head(work_item)->namespace, head(work_item)->name);
    request->wants_protobuf = work_item->kind == KIND_RESOURCE_CLAIM;
    work_item->fetching = true;
    return true;
}

static bool merge_taken(struct work_item *work_item, struct arena *arena, struct doc *object)
{
    bool changed = false;

    for (uint32_t i = 0; i < work_item->taken; i++) {
        struct parcel *parcel = &work_item->parcels.items[i];

        if (write_merge(arena, object, &parcel->write->changes))
            changed = parcel->effective = true;
    }
    return changed;
}

static bool prepare_change(struct work_item *work_item, const struct work_item_world *world,
                           struct arena *arena, struct api_request *request)
{
    struct doc *original = ARENA_NEW(arena, struct doc);
    struct doc *merged = ARENA_NEW(arena, struct doc);

    if (work_item->fetched.size && work_item->kind != KIND_RESOURCE_CLAIM) {
        *original = unpack_trusted(arena, buffer_bytes(&work_item->fetched));
        buffer_deinit(&work_item->fetched);
    } else if (!object_cache_form(world->object_cache, work_item->kind, work_item->uid, arena,
                                  original)) {
        ASSERT(request_may_fetch(work_item->kind));
        return fetch(work_item, request);
    }

    bool has_moved_on = work_item->version != api_version_number(original);
    if (has_moved_on)
        work_item->stale_conflicts = 0;
    work_item->version = api_version_number(original);
    *merged = doc_copy(arena, original);
    if (merge_taken(work_item, arena, merged)) {
        bool needs_protobuf = claim_needs_protobuf(head(work_item), original, merged);

        /* The request carries the cached resourceVersion, so what is edited must be no older. */
        if (has_moved_on)
            buffer_deinit(&work_item->fetched);
        if (needs_protobuf && !work_item->fetched.size)
            return fetch(work_item, request);
        request_change(request, arena, head(work_item), original, merged);
        if (needs_protobuf)
            request->protobuf =
                claim_protobuf_edit(arena, buffer_bytes(&work_item->fetched), merged);
        buffer_deinit(&work_item->fetched);
        return true;
    }
    if (head(work_item)->type == WRITE_EVICT)
        work_item->step = STEP_DELETE;
    else
        hold(work_item, world, HOLD_ECHO, 0);
    return false;
}

bool work_item_prepare(struct work_item *work_item, const struct work_item_world *world,
                       struct arena *arena, struct api_request *request)
{
    work_item->taken = batch_size(work_item);
    work_item->fetching = false;
    if (work_item->step == STEP_CHECK)
        return fetch(work_item, request);
    if (work_item->step == STEP_DELETE)
        request_deletion(request, arena, head(work_item));
    else if (head(work_item)->type == WRITE_BIND)
        request_binding(request, arena, head(work_item));
    else
        return prepare_change(work_item, world, arena, request);
    work_item->parcels.items[0].effective = true;
    return true;
}

/* Answers. */

static void retry(struct work_item *work_item, const struct work_item_world *world, int64_t now_ms,
                  int64_t least_wait_ms)
{
    int64_t wait_ms = backoff_ms(&work_item->failures, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);

    hold(work_item, world, HOLD_RETRY, now_ms + MAXIMUM(wait_ms, least_wait_ms));
}

/* The answer to a refused binding is in the pod. A conflict that the pod does not explain was a
 * race with another write to it. */
static void take_check(struct work_item *work_item, const struct work_item_world *world,
                       const struct doc *pod, int64_t now_ms)
{
    work_item->step = STEP_WRITE;
    if (*doc_text(doc_path(pod, "spec.nodeName")))
        hold(work_item, world, HOLD_ECHO, 0);
    else if (work_item->conflicted && !doc_path(pod, "metadata.deletionTimestamp") &&
             !doc_count(doc_path(pod, "spec.schedulingGates")))
        retry(work_item, world, now_ms, 0);
    else
        hold(work_item, world, HOLD_REFUSAL, now_ms + REFUSAL_DELAY_MS);
}

static void take_fetched(struct work_item *work_item, const struct work_item_world *world,
                         const struct doc *object, int64_t now_ms)
{
    const char *uid = doc_text(doc_path(object, "metadata.uid"));

    if (!*uid) {
        retry(work_item, world, now_ms, 0);
    } else if (!text_equal(uid, work_item->uid)) {
        work_item->version = INT64_MAX; /* Only its removal is left for the watch to show. */
        hold(work_item, world, HOLD_ECHO, 0);
    } else if (work_item->step == STEP_CHECK) {
        take_check(work_item, world, object, now_ms);
    } else {
        pack_doc(&work_item->fetched, object);
    }
}

static void take_protobuf(struct work_item *work_item, const struct work_item_world *world,
                          struct bytes claim, int64_t now_ms)
{
    buffer_clear(&work_item->fetched);
    buffer_append(&work_item->fetched, claim.data, claim.size);
    if (!claim.size)
        retry(work_item, world, now_ms, 0);
}

static void take_accepted(struct work_item *work_item, const struct work_item_world *world,
                          const struct api_answer *answer)
{
    if (head(work_item)->type == WRITE_EVICT && work_item->step == STEP_WRITE) {
        work_item->step = STEP_DELETE;
        return;
    }
    post_notices(work_item, world);
    work_item->version = MAXIMUM(work_item->version, api_version_number(answer->body));
    hold(work_item, world, HOLD_ECHO, 0);
}

static void take_conflict(struct work_item *work_item, const struct work_item_world *world,
                          int64_t now_ms)
{
    int64_t wait_ms =
        backoff_ms(&work_item->stale_conflicts, FIRST_CONFLICT_WAIT_MS, LONGEST_BACKOFF_MS);

    if (work_item->stale_conflicts > STALE_CONFLICT_LIMIT)
        world->on_stale(world->context, work_item->kind);
    hold(work_item, world, HOLD_NEWER, now_ms + wait_ms);
}

static bool has_intent_in_doubt(const struct work_item *work_item)
{
    ARRAY_EACH (parcel, &work_item->parcels)
        if (parcel->in_doubt && is_intent(parcel->write))
            return true;
    return false;
}

/* The role lets us fetch few kinds, and no fetch shows what became of an object that is gone. */
static void await_list(struct work_item *work_item, const struct work_item_world *world,
                       int64_t now_ms)
{
    const struct deposit *deposit =
        object_cache_find(world->object_cache, work_item->kind, work_item->uid);

    work_item->version = deposit ? deposit->version : 0;
    hold(work_item, world, HOLD_LIST, now_ms + LONGEST_BACKOFF_MS);
    world->on_stale(world->context, work_item->kind);
}

static void take_refusal(struct work_item *work_item, const struct work_item_world *world,
                         const struct api_answer *answer, int64_t now_ms)
{
    bool binding = head(work_item)->type == WRITE_BIND && !work_item->fetching;

    work_item->conflicted = answer->status == STATUS_CONFLICT;
    note_refusal(work_item, answer->message);
    if (work_item->conflicted && !binding && work_item->step == STEP_WRITE)
        take_conflict(work_item, world, now_ms);
    else if (!work_item->conflicted && now_ms < work_item->doubt_until_ms)
        hold(work_item, world, HOLD_RETRY, work_item->doubt_until_ms);
    else if (answer->status == STATUS_FORBIDDEN && !is_intent(head(work_item)) &&
             work_item->failures < FORBIDDEN_REPORT_RETRIES)
        retry(work_item, world, now_ms, 0);
    else if (binding && (work_item->conflicted || work_item->doubt_until_ms))
        work_item->step = STEP_CHECK;
    else if (has_intent_in_doubt(work_item) && !work_item->listed_in_doubt)
        await_list(work_item, world, now_ms);
    else
        hold(work_item, world, HOLD_REFUSAL, now_ms + REFUSAL_DELAY_MS);
}

static void note_doubt(struct work_item *work_item, int64_t until_ms)
{
    work_item->doubt_until_ms = until_ms;
    work_item->listed_in_doubt = false;
    for (uint32_t i = 0; i < work_item->taken; i++)
        work_item->parcels.items[i].in_doubt = true;
}

void work_item_answered(struct work_item *work_item, const struct work_item_world *world,
                        const struct api_answer *answer, int64_t now_ms)
{
    switch (answer->result) {
    case API_ACCEPTED:
        if (work_item->fetching && work_item->kind == KIND_RESOURCE_CLAIM)
            take_protobuf(work_item, world, answer->raw_body, now_ms);
        else if (work_item->fetching)
            take_fetched(work_item, world, answer->body, now_ms);
        else
            take_accepted(work_item, world, answer);
        break;
    case API_REFUSED:
        take_refusal(work_item, world, answer, now_ms);
        break;
    case API_UNKNOWN:
        if (!work_item->fetching)
            note_doubt(work_item, now_ms + world->late_write_ms);
        retry(work_item, world, now_ms, answer->retry_after_ms);
        break;
    case API_PUT_OFF:
        /* An unreachable server is the writer's concern, and no fault of this object's. */
        if (answer->status == STATUS_TOO_MANY_REQUESTS)
            retry(work_item, world, now_ms, answer->retry_after_ms);
        else
            hold(work_item, world, HOLD_RETRY, now_ms);
        break;
    }
}
