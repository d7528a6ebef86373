/* json_read.c - yajl's events, with their lines, to the builder. */
#include "core/json/json_read.h"

#include <math.h>
#include <yajl/yajl_parse.h>

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/json/builder.h"

/* yajl scans an unfinished token again for each chunk, so an endless one must be cut short. */
#define STREAM_TOKEN_LIMIT_BYTES (8 << 20)

struct json_parser {
    yajl_handle yajl;
    struct builder *builder;
    struct bytes chunk;
    size_t next_newline; /* In the chunk; its size if there is none. */
    size_t bytes_since_event;
    size_t document_end; /* Of the last complete one, in the chunk. */
    uint32_t document_end_line;
    bool skipping;
    uint32_t skipped_depth;
};

struct json_stream {
    struct builder builder;
    struct json_parser parser;
    struct error error; /* The first, which every later call repeats. */
    char *name;
    bool failed;
};

static void find_newline(struct json_parser *parser, size_t from)
{
    const char *found = memchr(parser->chunk.data + from, '\n', parser->chunk.size - from);

    parser->next_newline = found ? (size_t)(found - parser->chunk.data) : parser->chunk.size;
}

static void count_lines(struct json_parser *parser, size_t offset)
{
    for (; parser->next_newline < offset; parser->builder->line++)
        find_newline(parser, parser->next_newline + 1);
}

/* Brings the builder's line up to the event. */
static struct builder *locate(struct json_parser *parser)
{
    parser->bytes_since_event = 0;
    if (parser->next_newline < parser->chunk.size)
        count_lines(parser, yajl_get_bytes_consumed(parser->yajl));
    return parser->builder;
}

/* Whether this event, which completes a value, is part of one that is left out. */
static bool skip_value(struct json_parser *parser)
{
    if (!parser->skipping)
        return false;
    parser->skipping = parser->skipped_depth > 0;
    parser->bytes_since_event = 0;
    return true;
}

static int on_null(void *context)
{
    return skip_value(context) || builder_add(locate(context), (struct doc){0});
}

static int on_boolean(void *context, int boolean)
{
    return skip_value(context) || builder_add(locate(context), doc_of_boolean(boolean));
}

static int on_number(void *context, const char *digits, size_t length)
{
    if (skip_value(context))
        return true;

    struct builder *builder = locate(context);
    const char *text = builder_string(builder, (struct bytes){digits, length}).text;
    int64_t integer;

    if (text_to_integer(text, &integer))
        return builder_add(builder, doc_of_integer(integer));

    double real = strtod(text, NULL);
    if (!isfinite(real))
        return builder_fail(builder, "a number is too large");
    return builder_add(builder, builder_real(builder, real));
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    if (skip_value(context))
        return true;

    struct builder *builder = locate(context);
    return builder_add(builder,
                       builder_string(builder, (struct bytes){(const char *)text, length}));
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct json_parser *parser = context;

    if (!parser->skipping) {
        builder_key(parser->builder, (struct bytes){(const char *)text, length});
        parser->skipping = builder_key_is_unwanted(parser->builder);
    }
    return true;
}

static bool open_container(struct json_parser *parser, enum doc_type type)
{
    if (parser->skipping)
        return builder_check_depth(locate(parser), ++parser->skipped_depth);
    return builder_open(locate(parser), type);
}

static int on_map(void *context)
{
    return open_container(context, DOC_MAP);
}

static int on_list(void *context)
{
    return open_container(context, DOC_LIST);
}

static int on_close(void *context)
{
    struct json_parser *parser = context;

    if (parser->skipping) {
        parser->skipped_depth--;
        return skip_value(parser);
    }

    struct builder *builder = locate(parser);
    if (builder->depth == 1) {
        parser->document_end = yajl_get_bytes_consumed(parser->yajl);
        parser->document_end_line = builder->line;
    }
    return builder_add(builder, builder_close(builder));
}

static void parser_init(struct json_parser *parser, struct builder *builder)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_map,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_list,
        .yajl_end_array = on_close,
    };

    *parser = (struct json_parser){.builder = builder, .document_end_line = builder->line};
    parser->yajl = yajl_alloc(&callbacks, NULL, parser);
    ASSERT(parser->yajl && yajl_config(parser->yajl, yajl_allow_multiple_values, 1));
}

static bool fail_with_syntax_error(struct json_parser *parser)
{
    size_t consumed = MINIMUM(yajl_get_bytes_consumed(parser->yajl), parser->chunk.size);
    unsigned char *whole = yajl_get_error(parser->yajl, 0, NULL, 0);
    const char *prefix_end = strstr((const char *)whole, ": ");
    const char *problem = prefix_end ? prefix_end + 2 : (const char *)whole;
    size_t length = strcspn(problem, "\n");

    count_lines(parser, consumed);
    parser->builder->malformed = true;
    builder_fail(parser->builder, "invalid JSON: %.*s",
                 (int)(length && problem[length - 1] == '.' ? length - 1 : length), problem);
    yajl_free_error(parser->yajl, whole);
    return false;
}

static bool parser_feed(struct json_parser *parser, struct bytes chunk)
{
    if (!chunk.size)
        return true;
    parser->chunk = chunk;
    parser->bytes_since_event += chunk.size;
    find_newline(parser, 0);
    switch (yajl_parse(parser->yajl, (const unsigned char *)chunk.data, chunk.size)) {
    case yajl_status_ok:
        count_lines(parser, chunk.size);
        return true;
    case yajl_status_error:
        return fail_with_syntax_error(parser);
    default:
        return false;
    }
}

/* A newline completes a number and is illegal in any other token. yajl's own ending would accept
 * a cut-off string after a whole value, and refuse an empty stream. */
static bool parser_finish(struct json_parser *parser)
{
    struct builder *builder = parser->builder;

    parser->chunk = (struct bytes){0};
    parser->next_newline = 0;
    if (!builder->depth) {
        yajl_status status = yajl_parse(parser->yajl, (const unsigned char *)"\n", 1);

        if (status != yajl_status_error)
            return status == yajl_status_ok;
    }
    builder->malformed = true;
    return builder_fail(builder, "invalid JSON: the text ends inside the value from line %u",
                        builder->depth ? builder->open[builder->depth - 1].line : builder->line);
}

bool json_build(struct builder *builder, struct bytes text, struct bytes *rest, uint32_t *rest_line)
{
    struct json_parser parser;

    parser_init(&parser, builder);
    bool built = parser_feed(&parser, text) && parser_finish(&parser);
    yajl_free(parser.yajl);
    *rest = text;
    if (parser.document_end)
        *rest = (struct bytes){text.data + parser.document_end, text.size - parser.document_end};
    *rest_line = parser.document_end_line;
    return built;
}

bool json_parse(struct arena *arena, const char *name, struct bytes text, struct doc *doc,
                struct error *error)
{
    struct single_document single = {.name = name};
    struct reading reading = {
        .name = name, .on_document = single_document_take, .context = &single};
    struct builder builder;
    struct bytes rest;
    uint32_t rest_line;

    builder_init(&builder, &reading, arena, error);
    bool parsed = json_build(&builder, utf8_skip_mark(text), &rest, &rest_line) &&
                  (single.found || builder_fail(&builder, "invalid JSON: there is no value"));
    builder_deinit(&builder);
    *doc = parsed ? single.doc : (struct doc){0};
    return parsed;
}

bool json_parse_object(struct arena *arena, const char *text, struct doc *object)
{
    struct error error;

    return json_parse(arena, "JSON", (struct bytes){text, strlen(text)}, object, &error) &&
           (object->type == DOC_MAP || object->type == DOC_NULL);
}

struct json_stream *json_stream_create(const struct reading *reading)
{
    struct json_stream *stream = NEW(struct json_stream);

    builder_init(&stream->builder, reading, NULL, &stream->error);
    stream->name = memory_copy_text(reading->name ? reading->name : "JSON");
    stream->builder.reading.name = stream->name;
    parser_init(&stream->parser, &stream->builder);
    return stream;
}

static bool stream_report(const struct json_stream *stream, struct error *error)
{
    if (stream->failed)
        *error = stream->error;
    return !stream->failed;
}

bool json_stream_feed(struct json_stream *stream, struct bytes chunk, struct error *error)
{
    stream->failed = stream->failed || !parser_feed(&stream->parser, chunk);
    if (!stream->failed && stream->parser.bytes_since_event > STREAM_TOKEN_LIMIT_BYTES)
        stream->failed = !builder_fail(&stream->builder, "more than %d MiB in one JSON token",
                                       STREAM_TOKEN_LIMIT_BYTES >> 20);
    return stream_report(stream, error);
}

bool json_stream_finish(struct json_stream *stream, struct error *error)
{
    stream->failed = stream->failed || !parser_finish(&stream->parser);
    return stream_report(stream, error);
}

void json_stream_destroy(struct json_stream *stream)
{
    if (!stream)
        return;
    yajl_free(stream->parser.yajl);
    builder_deinit(&stream->builder);
    free(stream->name);
    free(stream);
}

struct first_value {
    struct arena *arena;
    struct doc *doc;
    bool found;
};

static bool keep_first(void *context, struct arena *arena, struct doc *document,
                       struct error *error)
{
    struct first_value *first = context;

    (void)arena;
    *first->doc = doc_copy(first->arena, document);
    first->found = true;
    return error_set(error, ERROR_INPUT, "the rest is not read");
}

bool json_parse_first(struct arena *arena, struct bytes text, struct doc *doc)
{
    struct first_value first = {arena, doc, false};
    struct json_stream *stream = json_stream_create(
        &(struct reading){.name = "JSON", .on_document = keep_first, .context = &first});
    struct error error;
    bool exhausted = json_stream_feed(stream, text, &error) && json_stream_finish(stream, &error);

    json_stream_destroy(stream);
    return first.found && !exhausted;
}
