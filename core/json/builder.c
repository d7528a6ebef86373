#include "core/json/builder.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/table.h"
#include "core/base/text.h"
#include "core/base/utf8.h"

/* Up to this many members, searching for a duplicate key beats hashing. */
#define SMALL_MAP_MEMBERS 32
/* A stack that one large document has grown past this is not kept for the next. */
#define KEPT_STACK_ENTRIES 1024
#define KEPT_DOCUMENT_SIZE (16 << 10) /* Likewise its arena: in values and bytes of text. */

void builder_init(struct builder *builder, const struct reading *reading, struct arena *arena,
                  struct error *error)
{
    *builder = (struct builder){
        .reading = *reading,
        .error = error,
        .line = reading->lines_before + 1,
        .document_arena = arena ? arena : &builder->own_arena,
    };
    builder->arena = builder->document_arena;
}

void builder_restart(struct builder *builder)
{
    /* A quiet watch may have no next document for hours. */
    if (builder->size.values + builder->size.text_bytes > KEPT_DOCUMENT_SIZE)
        arena_deinit(&builder->own_arena);
    arena_reset(&builder->own_arena);
    builder->arena = builder->document_arena;
    if (builder->children.capacity > KEPT_STACK_ENTRIES)
        ARRAY_DEINIT(&builder->children);
    builder->children.count = builder->depth = 0;
    builder->key = (struct bytes){0};
    builder->size = (struct doc_size){0};
    builder->malformed = builder->keep_whole = builder->in_items = builder->items_handed = false;
}

void builder_deinit(struct builder *builder)
{
    arena_deinit(&builder->own_arena);
    arena_deinit(&builder->item_arena);
    ARRAY_DEINIT(&builder->children);
}

bool builder_fail(struct builder *builder, const char *format, ...)
{
    char message[sizeof(builder->error->message)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    return error_set(builder->error, ERROR_INPUT, "%s:%u: %s", builder->reading.name, builder->line,
                     message);
}

bool builder_charge(struct builder *builder, struct doc_size size)
{
    builder->size.values += size.values;
    builder->size.text_bytes += size.text_bytes;
    if (builder->size.values > READING_VALUE_LIMIT)
        return builder_fail(builder, "more than %d values in one object", READING_VALUE_LIMIT);
    if (builder->size.text_bytes > READING_TEXT_LIMIT_BYTES)
        return builder_fail(builder, "more than %d MiB of text in one object",
                            READING_TEXT_LIMIT_BYTES >> 20);
    return true;
}

bool builder_check_depth(struct builder *builder, uint32_t levels)
{
    return builder->depth + levels <= DOC_DEPTH_LIMIT ||
           builder_fail(builder, "nested more than %d levels deep", DOC_DEPTH_LIMIT);
}

static const char *copy_without_nuls(struct arena *arena, struct bytes text)
{
    char *copy = ARENA_ARRAY(arena, char, text.size *strlen(UTF8_REPLACEMENT) + 1);
    char *end = copy;

    for (size_t i = 0; i < text.size; i++)
        if (text.data[i])
            *end++ = text.data[i];
        else
            end = stpcpy(end, UTF8_REPLACEMENT);
    return copy;
}

void builder_key(struct builder *builder, struct bytes text)
{
    builder->size.text_bytes += text.size;
    if (text.size && memchr(text.data, '\0', text.size))
        builder->key = bytes_of_text(copy_without_nuls(builder->arena, text));
    else
        builder->key =
            (struct bytes){arena_copy_span(builder->arena, text.data, text.size), text.size};
}

struct doc builder_string(struct builder *builder, struct bytes text)
{
    /* What is over the limit is not copied: builder_add() is about to refuse it. */
    size_t size = text.size > READING_TEXT_LIMIT_BYTES ? 0 : text.size;

    builder->size.text_bytes += text.size;
    return (struct doc){.type = DOC_STRING,
                        .count = (uint32_t)size,
                        .text = arena_copy_span(builder->arena, text.data, size)};
}

struct doc builder_real(const struct builder *builder, double real)
{
    if (builder->reading.whole_numbers && real >= -0x1p53 && real <= 0x1p53 &&
        real == (double)(int64_t)real)
        return doc_of_integer((int64_t)real);
    return doc_of_real(real);
}

bool builder_key_is_unwanted(const struct builder *builder)
{
    return bytes_equal(builder->key, bytes_of_text("managedFields")) &&
           builder->reading.skip_managed_fields &&
           bytes_equal(builder->open[builder->depth - 1].key, bytes_of_text("metadata"));
}

static bool at_items(const struct builder *builder)
{
    return builder->depth == 1 && builder->reading.on_item &&
           bytes_equal(builder->key, bytes_of_text("items"));
}

/* The members of the top-level map so far, borrowed from the stack. */
static struct doc envelope_so_far(const struct builder *builder)
{
    uint32_t count = builder->children.count;

    return (struct doc){DOC_MAP, builder->open[0].line, count, count,
                        .members = builder->children.items};
}

bool builder_open(struct builder *builder, enum doc_type type)
{
    if (!builder_check_depth(builder, 1))
        return false;
    if (type == DOC_LIST && !builder->keep_whole && at_items(builder)) {
        struct doc envelope = envelope_so_far(builder);

        /* The last one should win, but the items of the first are beyond recall. */
        if (doc_edit(&envelope, "items"))
            return builder_fail(builder, "a second `items` in one list; is a --- missing?");
        builder->in_items = true;
        builder->arena = &builder->item_arena;
        builder->envelope_size = builder->size;
        builder->size = (struct doc_size){0};
    }
    builder->open[builder->depth++] =
        (struct open_container){type, builder->line, builder->children.count, builder->key};
    builder->key = (struct bytes){0};
    return true;
}

static struct doc_member *search_members(struct doc_member *members, uint32_t count,
                                         struct bytes key)
{
    for (uint32_t i = 0; i < count; i++)
        if (doc_member_has_key(&members[i], key))
            return &members[i];
    return NULL;
}

/* Leaves each key in its first place with its last value, and returns how many remain. */
static uint32_t merge_duplicates(struct doc_member *members, uint32_t count)
{
    bool small = count <= SMALL_MAP_MEMBERS;
    struct table seen = {0};
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        struct doc_member *first = small
                                       ? search_members(members, kept, doc_member_key(&members[i]))
                                       : table_find_named(&seen, members[i].key);
        if (first) {
            first->value = members[i].value;
            continue;
        }
        members[kept] = members[i];
        if (!small)
            table_insert_named(&seen, &members[kept]);
        kept++;
    }
    if (!small)
        table_deinit(&seen);
    return kept;
}

static void adopt_children(struct arena *arena, struct doc *parent, struct doc_member *children,
                           uint32_t count)
{
    if (parent->type == DOC_MAP) {
        count = merge_duplicates(children, count);
        parent->members = arena_copy(arena, children, count * sizeof(*children));
    } else {
        parent->items = arena_reserve(arena, count * sizeof(*parent->items));
        for (uint32_t i = 0; i < count; i++)
            parent->items[i] = children[i].value;
    }
    parent->count = parent->capacity = count;
}

struct doc builder_close(struct builder *builder)
{
    const struct open_container *open = &builder->open[--builder->depth];
    struct doc container = {.type = open->type, .line = open->line};

    if (builder->children.count > open->first_child)
        adopt_children(builder->arena, &container, builder->children.items + open->first_child,
                       builder->children.count - open->first_child);
    builder->children.count = open->first_child;
    builder->key = open->key;
    if (builder->in_items && builder->depth == 1) {
        builder->in_items = false;
        builder->arena = builder->document_arena;
        builder->size = builder->envelope_size;
    }
    return container;
}

static bool hand_item(struct builder *builder, struct doc *item, const struct doc *envelope)
{
    const struct reading *reading = &builder->reading;
    bool taken =
        reading->on_item(reading->context, &builder->item_arena, item, envelope, builder->error);

    arena_reset(&builder->item_arena);
    builder->size = (struct doc_size){0};
    builder->items_handed = true;
    return taken;
}

/* Items that YAML's anchors kept in the document are handed over now. */
static bool hand_remaining_items(struct builder *builder, struct doc *document)
{
    struct doc *list = doc_edit(document, "items");

    if (!doc_is(list, DOC_LIST))
        return true;

    struct doc items = *list;
    list->count = 0;
    for (uint32_t i = 0; i < items.count; i++)
        if (!hand_item(builder, &items.items[i], document))
            return false;
    return true;
}

static bool hand_document(struct builder *builder, struct doc *document)
{
    const struct reading *reading = &builder->reading;
    bool taken = (!reading->on_item || hand_remaining_items(builder, document)) &&
                 reading->on_document(reading->context, builder->arena, document, builder->error);

    builder_restart(builder);
    return taken;
}

bool builder_add(struct builder *builder, struct doc value)
{
    if (!builder_charge(builder, (struct doc_size){.values = 1}))
        return false;
    if (!value.line)
        value.line = builder->line;
    if (!builder->depth)
        return hand_document(builder, &value);
    if (builder->in_items && builder->depth == 2) {
        struct doc envelope = envelope_so_far(builder);

        return hand_item(builder, &value, &envelope);
    }
    ARRAY_PUSH(&builder->children,
               (struct doc_member){builder->key.data, value, builder->key.size});
    builder->key = (struct bytes){0};
    return true;
}

bool single_document_take(void *context, struct arena *arena, struct doc *document,
                          struct error *error)
{
    struct single_document *single = context;

    (void)arena;
    if (single->found)
        return error_set(error, ERROR_INPUT, "%s:%u: a second document, where one is expected",
                         single->name, document->line);
    single->doc = *document;
    single->found = true;
    return true;
}
