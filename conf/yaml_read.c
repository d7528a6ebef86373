/* yaml_read.c - cuts text into documents at `---`, as kubectl does, and gives each to the parser
 * that suits it. yajl is several times faster than libyaml, and takes what YAML does not:
 * concatenated objects, surrogate pairs and tabs. */
#include "conf/yaml.h"

#include <string.h>

#include "conf/encoding.h"
#include "conf/yaml_build.h"

#define SEPARATOR "---"

struct yaml_reader {
    struct builder builder;
    size_t alias_credit_bytes;
};

static struct bytes skip(struct bytes text, size_t count)
{
    return (struct bytes){text.data + count, text.size - count};
}

static size_t line_size(struct bytes text)
{
    const char *newline = memchr(text.data, '\n', text.size);

    return newline ? (size_t)(newline + 1 - text.data) : text.size;
}

static bool is_space(char character)
{
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

/* Skips white space and comments, and counts their lines. */
static struct bytes skip_blank(struct bytes text, uint32_t *line)
{
    bool comment = false;

    for (; text.size; text = skip(text, 1)) {
        char character = text.data[0];

        comment = character == '#' || (comment && character != '\n' && character != '\r');
        if (!comment && !is_space(character))
            break;
        *line += character == '\n';
    }
    return text;
}

static bool is_separator(struct bytes line)
{
    size_t size = strlen(SEPARATOR);

    return line.size >= size && !memcmp(line.data, SEPARATOR, size) &&
           (line.size == size || is_space(line.data[size]) || line.data[size] == '#');
}

/* What starts with a brace may yet be YAML in flow style, or JSON with a comment after it. */
static bool read_braced(struct yaml_reader *reader, struct bytes text)
{
    struct builder *builder = &reader->builder;
    uint32_t unused = 0;
    struct bytes inside = skip_blank(skip(text, 1), &unused);
    struct bytes rest;
    uint32_t rest_line;

    if (json_build(builder, text, &rest, &rest_line))
        return true;
    if (!builder->malformed || builder->items_handed)
        return false;

    struct error json_error = *builder->error;
    builder_restart(builder);
    builder->line = rest_line;
    rest = skip_blank(rest, &builder->line);
    if (yaml_build(builder, rest, &reader->alias_credit_bytes))
        return true;
    if (builder->malformed && inside.size && inside.data[0] == '"')
        *builder->error = json_error;
    return false;
}

/* `text` begins with its separator, if it has one. */
static bool read_part(struct yaml_reader *reader, struct bytes text, uint32_t line)
{
    struct builder *builder = &reader->builder;

    builder->line = line;

    struct bytes content =
        skip_blank(skip(text, is_separator(text) ? strlen(SEPARATOR) : 0), &builder->line);
    struct bytes unmarked = utf8_skip_mark(content);

    /* Joining files leaves a byte order mark here, which libyaml would take for text. */
    if (unmarked.size < content.size) {
        text = unmarked;
        line = builder->line;
        content = skip_blank(text, &builder->line);
    }
    if (!content.size)
        return true;
    if (content.data[0] == '{' && !builder->reading.scalars_as_text)
        return read_braced(reader, content);
    builder->line = line;
    return yaml_build(builder, text, &reader->alias_credit_bytes);
}

/* The size of the text up to the next separator. One after a %directive belongs with it. */
static size_t part_size(struct bytes text, uint32_t *lines)
{
    bool after_directive = false;
    size_t size = 0;

    for (*lines = 0; size < text.size; ++*lines) {
        struct bytes rest = skip(text, size);

        if (size && !after_directive && is_separator(utf8_skip_mark(rest)))
            break;
        after_directive = rest.data[0] == '%';
        size += line_size(rest);
    }
    return size;
}

static bool read_parts(const struct reading *reading, struct arena *arena, struct bytes text,
                       struct error *error)
{
    struct yaml_reader reader = {.alias_credit_bytes = ALIAS_ALLOWANCE_BYTES};
    uint32_t line = reading->lines_before + 1;
    bool read = true;

    builder_init(&reader.builder, reading, arena, error);
    while (read && text.size) {
        uint32_t lines;
        size_t size = part_size(text, &lines);

        read = read_part(&reader, utf8_skip_mark((struct bytes){text.data, size}), line);
        text = skip(text, size);
        line += lines;
    }
    builder_deinit(&reader.builder);
    return read;
}

bool yaml_read(const struct reading *reading, struct bytes text, struct error *error)
{
    return read_parts(reading, NULL, text, error);
}

bool yaml_parse(struct arena *arena, const char *name, struct bytes text, struct doc *doc,
                struct error *error)
{
    struct single_document single = {.name = name};
    struct reading reading = {
        .name = name, .on_document = single_document_take, .context = &single};
    bool parsed = read_parts(&reading, arena, text, error);

    *doc = parsed ? single.doc : (struct doc){0};
    return parsed;
}
