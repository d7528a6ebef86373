/* errand.h - all that is to be written to one object, and how far that has got. No I/O, no clock.
 *
 * Invariants:
 *   1. Writes take effect in the order given, one request at a time. Neighbouring changes of the
 *      same type share a request.
 *   2. After a request is accepted nothing more is sent until the watch has shown it, so the next
 *      change is merged into a current form, and an outcome never overtakes its object.
 *   3. An intent is given up only when its object is gone or the server has definitely refused. */
#ifndef TEPHRA_WATCHERS_KUBE_ERRAND_H
#define TEPHRA_WATCHERS_KUBE_ERRAND_H

#include "core/record/record.h"
#include "core/write.h"
#include "watchers/kube/api.h"
#include "watchers/kube/depot.h"

/* Shared by all errands. The callbacks may not call any function here. */
struct errand_world {
    struct depot *depot;
    int64_t late_write_ms;
    void (*on_outcome)(void *context, const struct closure *closure);
    void (*on_notice)(void *context, const struct write *write);
    /* The server keeps showing that it has a newer form than the watch has brought. */
    void (*on_stale)(void *context, enum kind kind);
    void *context;
};

/* What an errand needs next. Those that are ready come first, in the order of their urgency. */
enum errand_need {
    ERRAND_PLACEMENT, /* To send a bind or an eviction, or what one of them waits for. */
    ERRAND_AWAITED,   /* To send an admission that pods depend on, or a nomination. */
    ERRAND_PHASE,     /* To send another intent. */
    ERRAND_REPORT,
    ERRAND_WAIT, /* For the depot to change, or for due_ms. */
    ERRAND_DONE,
};

enum errand_hold {
    HOLD_NONE,
    HOLD_RETRY,   /* Until due_ms. */
    HOLD_NEWER,   /* After a conflict: until the depot is past `version`, or due_ms. */
    HOLD_ECHO,    /* Until the depot shows the effect. */
    HOLD_REFUSAL, /* Until due_ms, lest the core decide the same again at once, and for ever. */
};

enum errand_step {
    STEP_WRITE,  /* The binding, or the changes. */
    STEP_DELETE, /* An eviction's second half. */
    STEP_CHECK,  /* Fetch the pod, to learn what a refused binding means. */
};

struct parcel {
    struct write *write;
    bool effective; /* It has made a difference to something that was sent. */
};

/* Zeroed, with `kind` and `uid` set, it is ready for errand_add(). */
struct errand {
    const char *uid;
    enum kind kind;
    int64_t due_ms; /* 0: none. */

    struct ARRAY_OF(struct parcel) parcels;
    uint32_t taken; /* How many of the first are under way. */
    enum errand_step step;
    enum errand_hold hold;
    bool fetching;
    bool conflicted;
    int failures;
    int stale_conflicts;
    int64_t version;
    int64_t list;           /* The depot's list number when the hold began. */
    int64_t doubt_until_ms; /* An attempt of unknown fate may commit until then; 0: none. */
    char *refusal;
    struct buffer fetched;
};

/* Takes ownership of the write. */
void errand_add(struct errand *errand, struct write *write);
void errand_deinit(struct errand *errand);

/* Takes in the depot and the time. Not between errand_prepare() and errand_answered(). */
enum errand_need errand_review(struct errand *errand, const struct errand_world *world,
                               int64_t now_ms);
/* For an errand that is ready: fills in the verb, target and body. False if there turns out to be
 * nothing to send; review it again. */
bool errand_prepare(struct errand *errand, const struct errand_world *world, struct arena *arena,
                    struct api_request *request);
void errand_answered(struct errand *errand, const struct errand_world *world,
                     const struct api_answer *answer, int64_t now_ms);

#endif
