/* yaml_build.c - scalars, anchors and merge keys. libyaml's own loader has no limits and shares
 * what aliases name, so a few hundred bytes can stand for a billion values; its events are safe. */
#include "conf/yaml_build.h"

#include <math.h>
#include <yaml.h>

#include "conf/encoding.h"
#include "conf/json.h"
#include "conf/yaml_scalar.h"
#include "core/base/table.h"
#include "core/base/text.h"

#define STANDARD_TAG_PREFIX "tag:yaml.org,2002:"

/* Known by its address, since a quoted "<<" is an ordinary key. */
static const char MERGE_KEY[] = "<<";

struct anchor {
    const char *name;
    struct doc value;
    struct doc_size size;
    uint32_t height;
};

struct yaml_loader {
    struct builder *builder;
    uint32_t first_line;
    size_t alias_credit_bytes;
    size_t credited_to;        /* The position up to which the text has earned credit. */
    struct table anchors;      /* Of this document. */
    struct arena anchor_arena; /* They outlive the item that defines them. */
    const char *open_anchors[DOC_DEPTH_LIMIT];
};

/* Adds the document's size, and returns its levels of nesting. */
static uint32_t measure(const struct doc *doc, struct doc_size *size)
{
    uint32_t height = 0;

    size->values++;
    size->text_bytes += doc_bytes(doc).size;
    for (uint32_t i = 0; i < doc_count(doc); i++) {
        bool map = doc->type == DOC_MAP;
        uint32_t child = measure(map ? &doc->members[i].value : &doc->items[i], size);

        size->text_bytes += map ? doc->members[i].key_size : 0;
        height = MAXIMUM(height, child);
    }
    return height + (doc->type == DOC_MAP || doc->type == DOC_LIST);
}

static bool pay_for_copy(struct yaml_loader *loader, struct doc_size size)
{
    size_t bytes = size.values * sizeof(struct doc_member) + size.text_bytes;

    if (bytes > loader->alias_credit_bytes)
        return builder_fail(loader->builder, "aliases expand to more than %d times the text",
                            ALIAS_GROWTH_LIMIT);
    loader->alias_credit_bytes -= bytes;
    return builder_charge(loader->builder, size);
}

static bool define_anchor(struct yaml_loader *loader, const char *name, const struct doc *value)
{
    if (!name)
        return true;

    struct anchor *anchor = table_find_named(&loader->anchors, name);
    if (!anchor) {
        anchor = ARENA_NEW(&loader->anchor_arena, struct anchor);
        anchor->name = arena_copy_text(&loader->anchor_arena, name);
        table_insert_named(&loader->anchors, anchor);
    }
    anchor->size = (struct doc_size){0};
    anchor->height = measure(value, &anchor->size);
    if (!pay_for_copy(loader, anchor->size))
        return false;
    anchor->value = doc_copy(&loader->anchor_arena, value);
    return true;
}

static bool merge_map(struct builder *builder, const struct doc *map)
{
    if (map->type != DOC_MAP)
        return builder_fail(builder, "<< takes a map or a list of maps, not %s",
                            doc_type_name(map->type));
    DOC_EACH_MEMBER (member, map) {
        builder->key = doc_member_key(member);
        if (!builder_add(builder, member->value))
            return false;
    }
    builder->key = (struct bytes){0};
    return true;
}

/* Merged members count as written here, so they override earlier keys, as in kubectl. */
static bool merge(struct builder *builder, const struct doc *source)
{
    if (source->type != DOC_LIST)
        return merge_map(builder, source);
    builder->key = (struct bytes){0};
    for (uint32_t i = source->count; i > 0; i--)
        if (!merge_map(builder, &source->items[i - 1]))
            return false;
    return true;
}

static bool awaits_key(const struct builder *builder)
{
    return builder->depth && !builder->key.data &&
           builder->open[builder->depth - 1].type == DOC_MAP;
}

static bool take_key(struct builder *builder, const struct doc *key)
{
    if (key->type == DOC_STRING) {
        builder->size.text_bytes -= MINIMUM(builder->size.text_bytes, key->count);
        builder_key(builder, doc_bytes(key));
        return true;
    }
    if (key->type == DOC_NULL || key->type == DOC_LIST || key->type == DOC_MAP)
        return builder_fail(builder, "a key cannot be %s%s", doc_type_name(key->type),
                            key->type == DOC_MAP ? "; is this a template with {{ }} in it?" : "");

    struct buffer text = {0};
    json_write(&text, key);
    builder_key(builder, buffer_bytes(&text));
    buffer_deinit(&text);
    return true;
}

static bool place(struct builder *builder, struct doc value)
{
    if (awaits_key(builder))
        return take_key(builder, &value);
    if (builder->key.data == MERGE_KEY)
        return merge(builder, &value);
    if (builder_key_is_unwanted(builder) || (!builder->depth && value.type == DOC_NULL)) {
        builder->key = (struct bytes){0};
        return true;
    }
    return builder_add(builder, value);
}

static bool read_binary(struct builder *builder, struct bytes text, struct doc *value)
{
    struct buffer decoded = {0};
    bool valid = base64_decode(&decoded, text);

    *value = builder_string(builder, buffer_bytes(&decoded));
    buffer_deinit(&decoded);
    return valid || builder_fail(builder, "a !!binary value is not base64");
}

/* `tag` is a standard one, without its prefix. */
static bool read_tagged(struct builder *builder, const char *tag, struct bytes text,
                        struct doc *value)
{
    static const char *const tags[] = {
        [DOC_NULL] = "null", [DOC_BOOLEAN] = "bool", [DOC_INTEGER] = "int", [DOC_REAL] = "float"};

    if (text_equal(tag, "binary"))
        return read_binary(builder, text, value);
    for (enum doc_type type = DOC_NULL; type < COUNT_OF(tags); type++) {
        if (!text_equal(tag, tags[type]))
            continue;

        bool resolved = yaml_scalar_resolve(text.data, value);
        if (resolved && type == DOC_REAL && value->type == DOC_INTEGER)
            *value = doc_of_real((double)value->integer);
        return (resolved && value->type == type) ||
               builder_fail(builder, "a !!%s value is not %s", tag, doc_type_name(type));
    }
    *value = builder_string(builder, text);
    return true;
}

static bool read_scalar(struct builder *builder, const yaml_event_t *event, struct doc *value)
{
    struct bytes text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    const char *tag = (const char *)event->data.scalar.tag;
    bool plain = !tag && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    if (tag && text_starts_with(tag, STANDARD_TAG_PREFIX)) {
        if (!read_tagged(builder, tag + strlen(STANDARD_TAG_PREFIX), text, value))
            return false;
    } else if (!plain || !yaml_scalar_resolve(text.data, value) ||
               (builder->reading.scalars_as_text && value->type != DOC_NULL)) {
        *value = builder_string(builder, text);
    }
    if (value->type == DOC_REAL) {
        if (!isfinite(value->real))
            return builder_fail(builder, "%s is not a number that JSON can hold", text.data);
        *value = builder_real(builder, value->real);
    }
    value->line = builder->line;
    return true;
}

static bool on_scalar(struct yaml_loader *loader, const yaml_event_t *event)
{
    struct builder *builder = loader->builder;
    struct doc value;

    if (awaits_key(builder) && event->data.scalar.plain_implicit &&
        text_equal((const char *)event->data.scalar.value, MERGE_KEY)) {
        builder->key = bytes_of_text(MERGE_KEY);
        return true;
    }
    return read_scalar(builder, event, &value) &&
           define_anchor(loader, (const char *)event->data.scalar.anchor, &value) &&
           place(builder, value);
}

static bool on_alias(struct yaml_loader *loader, const char *name)
{
    struct builder *builder = loader->builder;
    const struct anchor *anchor = table_find_named(&loader->anchors, name);

    if (!anchor) /* Not named, since it may be a password that lacks its quotes. */
        return builder_fail(builder, "an alias has no complete anchor before it in this document; "
                                     "quote a string that starts with *");
    return builder_check_depth(builder, anchor->height) && pay_for_copy(loader, anchor->size) &&
           place(builder, doc_copy(builder->arena, &anchor->value));
}

static bool on_open(struct yaml_loader *loader, enum doc_type type, const yaml_char_t *anchor)
{
    struct builder *builder = loader->builder;

    /* An anchor on a list's items needs them all. */
    if (anchor && builder->depth == 1 && bytes_equal(builder->key, bytes_of_text("items")))
        builder->keep_whole = true;
    if (!builder_open(builder, type))
        return false;
    loader->open_anchors[builder->depth - 1] =
        anchor ? arena_copy_text(&loader->anchor_arena, (const char *)anchor) : NULL;
    return true;
}

static bool on_close(struct yaml_loader *loader)
{
    struct builder *builder = loader->builder;
    struct doc container = builder_close(builder);

    builder->line = container.line;
    return define_anchor(loader, loader->open_anchors[builder->depth], &container) &&
           place(builder, container);
}

static bool on_event(struct yaml_loader *loader, const yaml_event_t *event)
{
    loader->builder->line = loader->first_line + (uint32_t)event->start_mark.line;
    if (event->end_mark.index > loader->credited_to) {
        loader->alias_credit_bytes +=
            ALIAS_GROWTH_LIMIT * (event->end_mark.index - loader->credited_to);
        loader->credited_to = event->end_mark.index;
    }
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return on_scalar(loader, event);
    case YAML_ALIAS_EVENT:
        return on_alias(loader, (const char *)event->data.alias.anchor);
    case YAML_MAPPING_START_EVENT:
        return on_open(loader, DOC_MAP, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return on_open(loader, DOC_LIST, event->data.sequence_start.anchor);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        return on_close(loader);
    case YAML_DOCUMENT_END_EVENT:
        table_deinit(&loader->anchors);
        arena_reset(&loader->anchor_arena);
        return true;
    default:
        return true;
    }
}

static bool holds(struct bytes text, const char *part)
{
    return memmem(text.data, text.size, part, strlen(part));
}

/* libyaml's words for the commonest slips do not name them. */
static const char *advice_for(const yaml_parser_t *parser, struct bytes text)
{
    const char *end = text.data + text.size;
    struct bytes line = {text.data, 0};
    struct bytes previous = line;

    if (parser->error == YAML_READER_ERROR)
        return "; save the file as UTF-8, or as UTF-16 with a byte order mark";
    for (size_t i = 0; i <= parser->problem_mark.line; i++) {
        const char *start = line.data + line.size;
        const char *newline = memchr(start, '\n', (size_t)(end - start));

        previous = line;
        line = (struct bytes){start, (size_t)((newline ? newline + 1 : end) - start)};
    }
    if (holds(line, "```"))
        return "; remove the Markdown fence";
    if (holds(line, UTF8_NO_BREAK_SPACE) || holds(previous, UTF8_NO_BREAK_SPACE))
        return "; use plain spaces, not no-break ones";
    return holds(line, "\t") ? "; indent with spaces, not tabs" : "";
}

static bool fail_with_syntax_error(struct yaml_loader *loader, const yaml_parser_t *parser,
                                   struct bytes text)
{
    struct builder *builder = loader->builder;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    const char *advice = advice_for(parser, text);

    builder->malformed = true;
    builder->line = loader->first_line;
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < MINIMUM(parser->problem_offset, text.size); i++)
            builder->line += text.data[i] == '\n';
    else
        builder->line += (uint32_t)parser->problem_mark.line;
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        return builder_fail(builder, "invalid YAML: %s, %s from line %zu%s", problem,
                            parser->context, loader->first_line + parser->context_mark.line,
                            advice);
    return builder_fail(builder, "invalid YAML: %s%s", problem, advice);
}

bool yaml_build(struct builder *builder, struct bytes text, size_t *alias_credit_bytes)
{
    struct yaml_loader loader = {
        .builder = builder, .first_line = builder->line, .alias_credit_bytes = *alias_credit_bytes};
    yaml_parser_t parser;
    bool built = true;

    memory_checked(yaml_parser_initialize(&parser) ? &parser : NULL);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    for (bool ended = false; built && !ended;) {
        yaml_event_t event;

        built = yaml_parser_parse(&parser, &event) ? on_event(&loader, &event)
                                                   : fail_with_syntax_error(&loader, &parser, text);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    table_deinit(&loader.anchors);
    arena_deinit(&loader.anchor_arena);
    *alias_credit_bytes = loader.alias_credit_bytes;
    return built;
}
