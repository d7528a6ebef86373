/* work_item.h - all that is to be written to one object, and how far that has got. No I/O, no
 * clock.
 *
 * Invariants:
 *   1. Writes take effect in the order given, one request at a time. Neighbouring changes of the
 *      same type share a request.
 *   2. After a request is accepted nothing more is sent until the watch has shown it, so the next
 *      change is merged into a current form, and an outcome never overtakes its object.
 *   3. An intent is given up only when its object is gone or the server has definitely refused.
 *      After an attempt of unknown fate, a refusal is definite only once the object has been read
 *      anew: the watch may have frozen, and that attempt may have landed. */
#ifndef TEPHRA_WATCHERS_KUBE_WORK_ITEM_H
#define TEPHRA_WATCHERS_KUBE_WORK_ITEM_H

#include "core/record/record.h"
#include "core/write.h"
#include "watchers/kube/api.h"
#include "watchers/kube/object_cache.h"

/* Shared by all work items. The callbacks may not call any function here. */
struct work_item_world {
    struct object_cache *object_cache;
    int64_t late_write_ms;
    void (*on_outcome)(void *context, const struct closure *closure);
    void (*on_notice)(void *context, const struct write *write);
    /* The server keeps showing that it has a newer form than the watch has brought. */
    void (*on_stale)(void *context, enum kind kind);
    void *context;
};

/* What an work item needs next. Those that are ready come first, in the order of their urgency. */
enum work_item_need {
    WORK_PLACEMENT, /* To send a bind or an eviction, or what one of them waits for. */
    WORK_AWAITED,   /* To send an admission that pods depend on, or a nomination. */
    WORK_PHASE,     /* To send another intent. */
    WORK_REPORT,
    WORK_WAIT, /* For the object cache to change, or for due_ms. */
    WORK_DONE,
};

enum work_item_hold {
    HOLD_NONE,
    HOLD_RETRY,   /* Until due_ms. */
    HOLD_NEWER,   /* After a conflict: until the object cache is past `version`, or due_ms. */
    HOLD_LIST,    /* After a refusal in doubt: likewise, or until the kind has been listed. */
    HOLD_ECHO,    /* Until the object cache shows the effect. */
    HOLD_REFUSAL, /* Until due_ms, lest the core decide the same again at once, and for ever. */
};

enum work_item_step {
    STEP_WRITE,  /* The binding, or the changes. */
    STEP_DELETE, /* An eviction's second half. */
    STEP_CHECK,  /* Fetch the pod, to learn what a refused binding means. */
};

struct parcel {
    struct write *write;
    bool effective; /* It has made a difference to something that was sent. */
    bool in_doubt;  /* An attempt of unknown fate has carried it. */
};

/* Zeroed, with `kind` and `uid` set, it is ready for work_item_add(). */
struct work_item {
    const char *uid;
    enum kind kind;
    int64_t due_ms; /* 0: none. */

    struct ARRAY_OF(struct parcel) parcels;
    uint32_t taken; /* How many of the first are under way. */
    enum work_item_step step;
    enum work_item_hold hold;
    bool fetching;
    bool conflicted;
    bool listed_in_doubt; /* A list has shown what became of every attempt so far. */
    int failures;
    int stale_conflicts;
    int64_t version;
    int64_t list;           /* The object cache's list number when the hold began. */
    int64_t doubt_until_ms; /* An attempt of unknown fate may commit until then; 0: none. */
    char *refusal;
    struct buffer fetched; /* As msgpack; a ResourceClaim as protobuf. */
};

/* Takes ownership of the write. */
void work_item_add(struct work_item *work_item, struct write *write);
void work_item_deinit(struct work_item *work_item);

/* Takes in the object cache and the time. Not between work_item_prepare() and work_item_answered().
 */
enum work_item_need work_item_review(struct work_item *work_item,
                                     const struct work_item_world *world, int64_t now_ms);
/* For an work item that is ready: fills in the verb, target and body. False if there turns out to
 * be nothing to send; review it again. */
bool work_item_prepare(struct work_item *work_item, const struct work_item_world *world,
                       struct arena *arena, struct api_request *request);
void work_item_answered(struct work_item *work_item, const struct work_item_world *world,
                        const struct api_answer *answer, int64_t now_ms);

#endif
