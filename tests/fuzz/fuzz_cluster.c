/* fuzz_cluster.c - no set of objects trips the core, and no cache changes what it decides.
 *
 * Flipping bytes mostly breaks the syntax, so this target mutates the objects' values instead. */
#include "conf/json.h"
#include "core/base/text.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/story.h"

/* As JSON. */
static const char *const AWKWARD_VALUES[] = {
    "null",
    "true",
    "false",
    "[]",
    "{}",
    "[null]",
    "[{}]",
    "\"\"",
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "1e300",
    "2147483647",
    "-2147483648",
    "9223372036854775807",
    "-9223372036854775808",
    "\"0\"",
    "\"1\"",
    "\"-1\"",
    "\"1m\"",
    "\"8Ei\"",
    "\"9e30\"",
    "\"9223372036854775807m\"",
    "\"100%\"",
    "\"root\"",
    "\"default\"",
    "\"a/b\"",
    "\"a\\u0000b\"",
    "\"2562047h\"",
    "\"Pending\"",
    "\"Inqueue\"",
    "\"Running\"",
    "\"Succeeded\"",
    "\"0001-01-01T00:00:00Z\"",
    "\"9999-12-31T23:59:59Z\"",
};

struct slot {
    const char *key; /* Of the nearest map member. */
    struct doc *value;
    uint32_t depth;
};

struct mutation {
    struct arena arena;
    struct doc objects;
    struct ARRAY_OF(struct slot) slots;
    uint64_t random;
};

static uint32_t pick(struct mutation *mutation, size_t count)
{
    ASSERT(count > 0);
    mutation->random = mutation->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((mutation->random >> 33) % count);
}

static void find_slots(struct mutation *mutation, struct slot slot)
{
    struct doc *doc = slot.value;

    if (slot.depth)
        ARENA_PUSH(&mutation->arena, &mutation->slots, slot);
    for (uint32_t i = 0; i < doc_count(doc); i++)
        if (doc->type == DOC_LIST)
            find_slots(mutation, (struct slot){slot.key, &doc->items[i], slot.depth + 1});
        else if (slot.depth != 1 || !(text_equal(doc->members[i].key, "kind") ||
                                      text_equal(doc->members[i].key, "apiVersion")))
            find_slots(mutation,
                       (struct slot){doc->members[i].key, &doc->members[i].value, slot.depth + 1});
}

/* A value that plays the same part elsewhere, such as another queue's name. */
static struct doc pick_like(struct mutation *mutation, struct slot like)
{
    uint32_t start = pick(mutation, mutation->slots.count);

    for (uint32_t i = 0; i < mutation->slots.count; i++) {
        const struct slot *slot = &mutation->slots.items[(start + i) % mutation->slots.count];

        if (slot->value != like.value && slot->depth == like.depth &&
            text_equal(slot->key, like.key))
            return doc_copy(&mutation->arena, slot->value);
    }
    return doc_copy(&mutation->arena, like.value);
}

static void mutate_children(struct mutation *mutation, struct slot slot)
{
    struct doc *doc = slot.value;
    struct doc other = pick_like(mutation, slot);

    if (doc_count(doc) && pick(mutation, 3) == 0) {
        uint32_t index = pick(mutation, doc->count--);

        if (doc->type == DOC_MAP)
            doc->members[index] = doc->members[doc->count];
        else
            doc->items[index] = doc->items[doc->count];
    } else if (doc_count(&other) && other.type == DOC_MAP) {
        const struct doc_member *member = &other.members[pick(mutation, other.count)];

        doc_put(&mutation->arena, doc, member->key, member->value);
    } else if (doc_count(&other)) {
        doc_push(&mutation->arena, doc, other.items[pick(mutation, other.count)]);
    }
}

static void mutate_text(struct mutation *mutation, struct doc *doc)
{
    size_t limit = doc->count + 16;
    char *text = ARENA_ARRAY(&mutation->arena, char, limit + 1);

    memcpy(text, doc->text, doc->count);
    doc->count = (uint32_t)LLVMFuzzerMutate((uint8_t *)text, doc->count, limit);
    doc->text = text;
}

static void mutate_value(struct mutation *mutation, struct slot slot)
{
    const char *awkward = AWKWARD_VALUES[pick(mutation, COUNT_OF(AWKWARD_VALUES))];
    uint32_t way = pick(mutation, 8);
    struct error error;

    if (way < 2 && slot.depth > 1)
        ASSERT(json_parse(&mutation->arena, "value", (struct bytes){awkward, strlen(awkward)},
                          slot.value, &error));
    else if (way < 5)
        *slot.value = pick_like(mutation, slot);
    else if (slot.value->type == DOC_STRING)
        mutate_text(mutation, slot.value);
    else if (slot.value->type == DOC_INTEGER)
        slot.value->integer = pick(mutation, 10);
    else
        mutate_children(mutation, slot);
}

/* Makes an object leave, or gives it a later version for further mutations to work on. */
static void mutate_timeline(struct mutation *mutation)
{
    struct arena *arena = &mutation->arena;
    struct doc *object = &mutation->objects.items[pick(mutation, mutation->objects.count)];
    bool leaves = pick(mutation, 2);

    if (!leaves)
        object = doc_push(arena, &mutation->objects, doc_copy(arena, object));
    doc_put(arena, doc_open(arena, object, "metadata.annotations"),
            leaves ? "tephra.sim/delete-at" : "tephra.sim/at", doc_of_text("1s"));
}

/* Writes the objects that fit, and releases the mutation. */
static size_t finish(struct mutation *mutation, uint8_t *out, size_t limit)
{
    struct buffer line = {0};
    size_t size = 0;

    DOC_EACH_ITEM (object, &mutation->objects) {
        buffer_clear(&line);
        json_write(&line, object);
        buffer_append_text(&line, "\n");
        if (line.size <= limit - size) {
            memcpy(out + size, line.data, line.size);
            size += line.size;
        }
    }
    buffer_deinit(&line);
    arena_deinit(&mutation->arena);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    struct mutation mutation = {.objects = DOC_EMPTY_LIST, .random = seed};

    story_read(&mutation.arena, (struct bytes){(const char *)data, size}, &mutation.objects);
    for (uint32_t left = 1 + pick(&mutation, 4); left && mutation.objects.count; left--) {
        mutation.slots.count = 0;
        find_slots(&mutation, (struct slot){"", &mutation.objects, 0});
        if (pick(&mutation, 12) == 0)
            mutate_timeline(&mutation);
        else
            mutate_value(&mutation, mutation.slots.items[pick(&mutation, mutation.slots.count)]);
    }
    return finish(&mutation, data, limit);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t limit, unsigned seed)
{
    struct mutation mutation = {.objects = DOC_EMPTY_LIST, .random = seed};
    struct doc others = DOC_EMPTY_LIST;

    story_read(&mutation.arena, (struct bytes){(const char *)first, first_size}, &mutation.objects);
    story_read(&mutation.arena, (struct bytes){(const char *)second, second_size}, &others);
    DOC_EACH_ITEM (other, &others)
        if (pick(&mutation, 4) == 0)
            doc_push(&mutation.arena, &mutation.objects, *other);
    return finish(&mutation, out, limit);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct doc objects = DOC_EMPTY_LIST;

    story_read(&arena, (struct bytes){(const char *)data, size}, &objects);
    story_play(&objects, NULL);
    arena_deinit(&arena);
    return 0;
}
