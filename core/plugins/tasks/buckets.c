#include "core/plugins/tasks/buckets.h"

#include "core/base/text.h"

#define PREFIX "volcano.sh/task-topology-"

struct cast {
    struct arena *arena;
    struct table by_name; /* Every role that a task has. */
    uint32_t count;
};

struct character_list ARRAY_OF(struct character *);
struct bucket_list ARRAY_OF(struct bucket *);

/* Roles. */

static void cast_init(struct cast *cast, struct arena *arena, const struct job *job)
{
    *cast = (struct cast){.arena = arena};
    ARRAY_EACH (task, &job->tasks) {
        if (table_find_named(&cast->by_name, (*task)->pod.role))
            continue;

        struct character *character = ARENA_NEW(arena, struct character);
        *character = (struct character){(*task)->pod.role, cast->count++, .position = UINT32_MAX};
        table_insert_named(&cast->by_name, character);
    }
}

/* Reads names up to `stop` or the end, and moves *text there. Spaces are part of a name. False for
 * a role that no task has, or one that is repeated. */
static bool read_group(struct cast *cast, const char **text, const char *stops,
                       struct character_list *group)
{
    for (;; ++*text) {
        size_t length = strcspn(*text, stops);
        struct character *character =
            table_find_named(&cast->by_name, arena_copy_span(cast->arena, *text, length));

        if (length && !character)
            return false;
        ARRAY_EACH (earlier, group)
            if (length && *earlier == character)
                return false;
        if (length)
            ARENA_PUSH(cast->arena, group, character);
        *text += length;
        if (**text != ',')
            return true;
    }
}

static void relate(struct cast *cast, const struct character_list *group, enum relation relation,
                   int rank, bool alone)
{
    ARRAY_EACH (entry, group) {
        struct character *character = *entry;

        if (!character->relations)
            character->relations = ARENA_ARRAY(cast->arena, uint8_t, cast->count);
        character->rank = MAXIMUM(character->rank, rank);
        ARRAY_EACH (other, group)
            if (alone || other != entry)
                character->relations[(*other)->index] |= (uint8_t)relation;
    }
}

static bool read_relations(struct cast *cast, const char *text, enum relation relation,
                           int rank_alone, int rank_together)
{
    for (; text && *text; text += strspn(text, ";")) {
        struct character_list group = {0};
        bool alone = text[strcspn(text, ",;")] != ',';

        if (!read_group(cast, &text, ",;", &group))
            return false;
        relate(cast, &group, relation, alone ? rank_alone : rank_together, alone);
    }
    return true;
}

static bool read_order(struct cast *cast, const char *text)
{
    struct character_list order = {0};

    if (text && !read_group(cast, &text, ",", &order))
        return false;
    for (uint32_t i = 0; i < order.count; i++)
        order.items[i]->position = i;
    return true;
}

int character_order(const struct character *left, const struct character *right)
{
    return left->position != right->position ? COMPARE(left->position, right->position)
                                             : COMPARE(right->rank, left->rank);
}

/* Buckets. */

static int joining_order(const void *left, const void *right)
{
    const struct member *first = *(struct member *const *)left;
    const struct member *second = *(struct member *const *)right;
    int order = !first->home - !second->home;

    if (!order)
        order = first->home && second->home ? strcmp(first->home, second->home)
                                            : character_order(first->character, second->character);
    return order ? order : task_name_order(&first->task, &second->task);
}

/* Millicores, MiB and every other amount, added up. */
static double weight_of(const struct task *task)
{
    double weight = 0;

    ARRAY_EACH (amount, task_request(task))
        weight += (double)amount->value / (amount->dimension == DIMENSION_MEMORY ? 1 << 20 : 1);
    return weight;
}

static int32_t liking(const struct character *character, const struct member *other)
{
    unsigned relation = character->relations[other->character->index];

    return !!(relation & RELATION_AFFINE) - !!(relation & RELATION_AVERSE);
}

/* NULL if it would rather be in a new one. */
static struct bucket *best_bucket(const struct bucket_list *list, const int32_t *likings)
{
    struct bucket *best = NULL;

    ARRAY_EACH (entry, list) {
        struct bucket *bucket = *entry;
        int order = best ? COMPARE(likings[bucket->index], likings[best->index]) : 1;

        if (order > 0 || (best && !order && bucket->weight < best->weight))
            best = bucket;
    }
    return best && likings[best->index] >= 0 ? best : NULL;
}

static void join(struct arena *arena, struct bucket_list *list, struct bucket *bucket,
                 struct member *member)
{
    if (!bucket) {
        bucket = ARENA_NEW(arena, struct bucket);
        bucket->index = list->count;
        ARENA_PUSH(arena, list, bucket);
    }
    member->bucket = bucket;
    ARENA_PUSH(arena, &bucket->members, member);
    if (!member->home) {
        bucket->unplaced++;
        bucket->weight += weight_of(member->task);
    }
}

static void count_likings(struct member *const *members, uint32_t joining, int32_t *likings)
{
    memset(likings, 0, joining * sizeof(*likings));
    for (uint32_t earlier = 0; earlier < joining; earlier++)
        likings[members[earlier]->bucket->index] +=
            liking(members[joining]->character, members[earlier]);
}

static void fill(struct arena *arena, struct buckets *buckets)
{
    struct member **members = buckets->members.items;
    /* By bucket, for the role that is joining. */
    int32_t *likings = ARENA_ARRAY(arena, int32_t, buckets->members.count);
    struct bucket_list list = {0};

    for (uint32_t i = 0; i < buckets->members.count; i++) {
        struct member *member = members[i];
        const struct member *last = i ? members[i - 1] : NULL;

        if (member->home) {
            bool neighbours = last && last->home && text_equal(last->home, member->home);

            join(arena, &list, neighbours ? last->bucket : NULL, member);
        } else {
            if (last && (last->home || last->character->index != member->character->index))
                count_likings(members, i, likings);
            join(arena, &list, best_bucket(&list, likings), member);
            likings[member->bucket->index] += liking(member->character, member);
        }
        buckets->largest = MAXIMUM(buckets->largest, member->bucket->members.count);
    }
}

static struct buckets *gather(const struct cast *cast, const struct job *job)
{
    struct buckets *buckets = ARENA_NEW(cast->arena, struct buckets);

    buckets->by_slot = ARENA_ARRAY(cast->arena, struct member *, job->tasks.count);
    ARRAY_EACH (entry, &job->tasks) {
        const struct task *task = *entry;
        struct member member = {task, table_find_named(&cast->by_name, task->pod.role),
                                .home = task->at.node ? task->at.node->name : task->pod.node_name};

        if (!member.character->rank)
            continue;
        buckets->by_slot[task->job_slot] = arena_copy(cast->arena, &member, sizeof(member));
        ARENA_PUSH(cast->arena, &buckets->members, buckets->by_slot[task->job_slot]);
    }
    ARRAY_SORT(&buckets->members, joining_order);
    fill(cast->arena, buckets);
    return buckets;
}

struct buckets *buckets_build(struct arena *arena, const struct job *job)
{
    const char *affinity = labels_get(job->group.annotations, PREFIX "affinity");
    const char *aversion = labels_get(job->group.annotations, PREFIX "anti-affinity");
    const char *order = labels_get(job->group.annotations, PREFIX "task-order");
    struct buckets *buckets = NULL;
    struct cast cast;

    if (!job->members.by_status[TASK_PENDING] || (!affinity && !aversion && !order))
        return NULL;
    cast_init(&cast, arena, job);
    if (read_relations(&cast, affinity, RELATION_AFFINE, 2, 3) &&
        read_relations(&cast, aversion, RELATION_AVERSE, 4, 1) && read_order(&cast, order))
        buckets = gather(&cast, job);
    table_deinit(&cast.by_name);
    return buckets;
}
