#include "tools/scheduler/loop/intake.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"

struct name {
    const char *namespace;
    const char *name;
};

struct name_list ARRAY_OF(struct name *);

static uint64_t name_hash(const struct name *name)
{
    return hash_text(name->name, hash_text(name->namespace, 0));
}

static int name_compare(const struct name *left, const struct name *right)
{
    int order = strcmp(left->namespace, right->namespace);

    return order ? order : strcmp(left->name, right->name);
}

static bool name_matches(const void *item, const void *key)
{
    return !name_compare(item, key);
}

static int name_order(const void *left, const void *right)
{
    return name_compare(*(struct name *const *)left, *(struct name *const *)right);
}

static void close_listing(struct listing *listing)
{
    listing->open = false;
    table_deinit(&listing->unseen);
    arena_deinit(&listing->arena);
}

static void forget_doubt(struct intake *intake)
{
    intake->doubt = DOUBT_NONE;
    intake->held_refusals = (struct closure_list){0};
    arena_deinit(&intake->held_arena);
}

void intake_reset(struct intake *intake)
{
    for (enum kind kind = KIND_UNKNOWN; kind < KIND_COUNT; kind++) {
        close_listing(&intake->listings[kind]);
        intake->listings[kind].completed = false;
    }
    forget_doubt(intake);
}

bool intake_is_listing(const struct intake *intake)
{
    for (enum kind kind = KIND_UNKNOWN; kind < KIND_COUNT; kind++)
        if (intake->listings[kind].open && kind_info(kind)->required)
            return true;
    return false;
}

static void begin_list(struct listing *listing, const struct core *core, enum kind kind)
{
    struct arena *arena = &listing->arena;

    close_listing(listing);
    listing->open = true;

    struct object_list held = core_list(core, kind, arena);
    ARRAY_EACH (entry, &held) {
        struct name *name = ARENA_NEW(arena, struct name);

        name->namespace = arena_copy_text(arena, (*entry)->namespace);
        name->name = arena_copy_text(arena, (*entry)->name);
        table_insert(&listing->unseen, name_hash(name), name);
    }
}

static void record_object(struct durable_core *durable, struct object_record object)
{
    durable_core_record(durable, &(struct record){RECORD_OBJECT, .object = object});
}

static void record_deletion(struct durable_core *durable, const struct object *held,
                            const char *version)
{
    record_object(durable, (struct object_record){OBJECT_DELETED, held->kind, held->namespace,
                                                  held->name, held->uid, .version = version});
}

static void end_list(struct listing *listing, struct durable_core *durable, enum kind kind)
{
    struct name_list missing = {0};

    if (!listing->open)
        return;
    TABLE_EACH (struct name, name, &listing->unseen)
        ARENA_PUSH(&listing->arena, &missing, name);
    ARRAY_SORT(&missing, name_order);
    ARRAY_EACH (entry, &missing) {
        const struct object *held =
            core_find(durable->core, kind, (*entry)->namespace, (*entry)->name);

        if (held)
            record_deletion(durable, held, "");
    }
    close_listing(listing);
    listing->completed = true;
}

static void mark_seen(struct listing *listing, const struct object_record *object)
{
    struct name key = {object->namespace, object->name};
    const struct name *name = table_find(&listing->unseen, name_hash(&key), name_matches, &key);

    if (name)
        table_remove(&listing->unseen, name_hash(name), name);
}

static void take_object(struct listing *listing, struct durable_core *durable,
                        const struct object_record *seen)
{
    const struct object *held = core_find(durable->core, seen->kind, seen->namespace, seen->name);
    bool same = held && text_equal(held->uid, seen->uid);
    struct object_record stub = {OBJECT_TOUCHED, seen->kind, .uid = seen->uid,
                                 .version = seen->version, .full = seen->full};

    if (seen->change == OBJECT_DELETED) {
        if (same)
            record_deletion(durable, held, seen->version);
        else
            record_object(durable, stub);
        return;
    }
    if (listing->open)
        mark_seen(listing, seen);
    if (same && bytes_equal(held->kept, seen->kept)) {
        if (!listing->open)
            record_object(durable, stub);
        return;
    }
    if (held && !same)
        record_deletion(durable, held, "");
    record_object(durable, (struct object_record){same ? OBJECT_MODIFIED : OBJECT_ADDED, seen->kind,
                                                  .version = seen->version, .kept = seen->kept,
                                                  .full = seen->full});
}

/* A reply may be repeated, or come after the watch has settled the matter. */
static void record_reply(struct durable_core *durable, const struct closure *reply)
{
    for (int64_t offset = 0; offset < reply->count; offset++) {
        struct closure closure = {
            {reply->first.cycle, reply->first.index + offset}, 1, reply->outcome, reply->message};

        if (core_intent_is_open(durable->core, closure.first))
            durable_core_record(durable,
                                &(struct record){RECORD_OUTCOME, .outcome = {{&closure, 1, 1}}});
    }
}

static void take_outcome(struct intake *intake, struct durable_core *durable, struct closure reply)
{
    if (reply.outcome != OUTCOME_FAILED || intake->doubt == DOUBT_NONE) {
        record_reply(durable, &reply);
        return;
    }
    reply.message = arena_copy_text(&intake->held_arena, reply.message ? reply.message : "");
    ARENA_PUSH(&intake->held_arena, &intake->held_refusals, reply);
}

int64_t intake_due_ms(const struct intake *intake)
{
    return intake->doubt == DOUBT_WAITING ? intake->doubt_until_ms : TIME_NEVER;
}

bool intake_wants_lists(struct intake *intake, struct durable_core *durable)
{
    if (durable->now_ms < intake_due_ms(intake))
        return false;

    bool holds_room =
        intake->held_refusals.count || core_settle_due_ms(durable->core) <= intake->doubt_until_ms;
    intake->doubt = holds_room ? DOUBT_LISTING : DOUBT_NONE;
    return holds_room;
}

int64_t intake_settle_limit_ms(const struct intake *intake)
{
    return intake->doubt == DOUBT_NONE ? TIME_NEVER : intake->doubt_until_ms - 1;
}

/* After events were dropped, a CLUSTER_SYNCED may be about lists that nobody took. */
static void take_synced(struct intake *intake, struct durable_core *durable)
{
    for (enum kind kind = KIND_UNKNOWN; kind < KIND_COUNT; kind++)
        if (kind_info(kind)->required && !intake->listings[kind].completed)
            return;
    if (intake->doubt == DOUBT_LISTING) {
        ARRAY_EACH (refusal, &intake->held_refusals)
            record_reply(durable, refusal);
        forget_doubt(intake);
        return;
    }
    durable_core_record(durable, &(struct record){.type = RECORD_SYNCED});
    if (core_status(durable->core).open_intents) {
        intake->doubt = DOUBT_WAITING;
        intake->doubt_until_ms = durable->now_ms + durable->options->settings.late_write_ms;
    }
}

void intake_take(struct intake *intake, struct durable_core *durable,
                 const struct cluster_event *event)
{
    switch (event->type) {
    case CLUSTER_LIST_BEGIN:
        begin_list(&intake->listings[event->listed], durable->core, event->listed);
        break;
    case CLUSTER_OBJECT:
        take_object(&intake->listings[event->object.kind], durable, &event->object);
        break;
    case CLUSTER_LIST_END:
        end_list(&intake->listings[event->listed], durable, event->listed);
        break;
    case CLUSTER_SYNCED:
        take_synced(intake, durable);
        break;
    case CLUSTER_OUTCOME:
        take_outcome(intake, durable, event->outcome);
        break;
    default:
        break;
    }
}
