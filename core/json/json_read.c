/* json_read.c - yajl's events, with their lines, to the builder.
 *
 * The cost is linear in the text, wherever a stream is cut. yajl scans an unfinished token again
 * for each chunk, so within a long one chunks are gathered until they double what it has, or until
 * a newline or the end shows that the token is over. A value that is left out, such as
 * managedFields, is only counted through, and may be of any depth. */
#include "core/json/json_read.h"

#include <math.h>
#include <yajl/yajl_parse.h>

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/json/builder.h"

#define LONG_TOKEN_BYTES (32 << 10)

struct json_parser {
    yajl_handle yajl;
    struct builder *builder;
    struct bytes chunk;
    size_t next_newline;     /* In the chunk; its size if there is none. */
    size_t event_end;        /* Of the last one in the chunk; 0 if it has had none. */
    size_t unfinished_bytes; /* Fed since the last event. */
    size_t document_end;     /* Of the last complete one, in the chunk. */
    uint32_t document_end_line;
    bool skipping;
    size_t skipped_depth;
};

struct json_stream {
    struct builder builder;
    struct json_parser parser;
    struct error error;     /* The first, which every later call repeats. */
    struct buffer gathered; /* Not yet fed. */
    bool met_long_token;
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
    parser->event_end = yajl_get_bytes_consumed(parser->yajl);
    if (parser->next_newline < parser->chunk.size)
        count_lines(parser, parser->event_end);
    return parser->builder;
}

/* Whether this event, which completes a value, is part of one that is left out. */
static bool skip_value(struct json_parser *parser)
{
    if (!parser->skipping)
        return false;
    parser->skipping = parser->skipped_depth > 0;
    parser->event_end = yajl_get_bytes_consumed(parser->yajl);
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
    if (!isfinite(real) && builder->reading.from_server)
        return builder_add(builder, (struct doc){0});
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

    parser->event_end = yajl_get_bytes_consumed(parser->yajl);
    if (!parser->skipping) {
        builder_key(parser->builder, (struct bytes){(const char *)text, length});
        parser->skipping = builder_key_is_unwanted(parser->builder);
    }
    return true;
}

static bool open_container(struct json_parser *parser, enum doc_type type)
{
    struct builder *builder = locate(parser);
    bool too_deep =
        !parser->skipping && builder->reading.from_server && builder->depth == DOC_DEPTH_LIMIT;

    if (!parser->skipping && !too_deep)
        return builder_open(builder, type);
    parser->skipping = true;
    parser->skipped_depth++;
    return !too_deep || builder_add(builder, (struct doc){0});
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

/* yajl does not test what its own allocator returns. */
static void *resize_block(void *context, void *block, size_t size)
{
    (void)context;
    return memory_resize(block, size, 1);
}

static void *allocate_block(void *context, size_t size)
{
    return resize_block(context, NULL, size);
}

static void free_block(void *context, void *block)
{
    (void)context;
    free(block);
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

    yajl_alloc_funcs allocator = {allocate_block, resize_block, free_block, NULL};

    *parser = (struct json_parser){.builder = builder, .document_end_line = builder->line};
    parser->yajl = yajl_alloc(&callbacks, &allocator, parser);
    ASSERT(yajl_config(parser->yajl, yajl_allow_multiple_values, 1));
    ASSERT(yajl_config(parser->yajl, yajl_dont_validate_strings, builder->reading.from_server));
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
    parser->event_end = 0;
    find_newline(parser, 0);
    switch (yajl_parse(parser->yajl, (const unsigned char *)chunk.data, chunk.size)) {
    case yajl_status_ok:
        count_lines(parser, chunk.size);
        parser->unfinished_bytes =
            (parser->event_end ? 0 : parser->unfinished_bytes) + chunk.size - parser->event_end;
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

static bool parse_single(struct arena *arena, struct reading reading, struct bytes text,
                         struct doc *doc, struct error *error)
{
    struct single_document single = {.name = reading.name};
    struct builder builder;
    struct bytes rest;
    uint32_t rest_line;

    reading.on_document = single_document_take;
    reading.context = &single;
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

bool json_parse(struct arena *arena, const char *name, struct bytes text, struct doc *doc,
                struct error *error)
{
    return parse_single(arena, (struct reading){.name = name}, text, doc, error);
}

bool json_parse_reply(struct arena *arena, struct bytes text, struct doc *doc, struct error *error)
{
    struct reading reading = {
        .name = "the reply", .skip_managed_fields = true, .from_server = true};

    return parse_single(arena, reading, text, doc, error);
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

static bool feed_gathered(struct json_stream *stream)
{
    bool fed = parser_feed(&stream->parser, buffer_bytes(&stream->gathered));

    buffer_deinit(&stream->gathered);
    return fed;
}

/* yajl's buffers only grow, and a watch lasts for minutes. Between values it can be replaced. */
static void release_buffers(struct json_stream *stream)
{
    yajl_free(stream->parser.yajl);
    parser_init(&stream->parser, &stream->builder);
    stream->met_long_token = false;
}

static bool stream_feed(struct json_stream *stream, struct bytes chunk)
{
    const struct json_parser *parser = &stream->parser;

    if (!chunk.size)
        return true;
    if (parser->unfinished_bytes < LONG_TOKEN_BYTES) {
        if (!parser_feed(&stream->parser, chunk))
            return false;
    } else {
        stream->met_long_token = true;
        buffer_append(&stream->gathered, chunk.data, chunk.size);
        if (stream->gathered.size < parser->unfinished_bytes &&
            !memchr(chunk.data, '\n', chunk.size))
            return true;
        if (!feed_gathered(stream))
            return false;
    }
    if (stream->met_long_token && !stream->builder.depth && chunk.data[chunk.size - 1] == '\n')
        release_buffers(stream);
    return parser->unfinished_bytes <= READING_TEXT_LIMIT_BYTES ||
           builder_fail(&stream->builder, "more than %d MiB in one JSON token",
                        READING_TEXT_LIMIT_BYTES >> 20);
}

bool json_stream_feed(struct json_stream *stream, struct bytes chunk, struct error *error)
{
    stream->failed = stream->failed || !stream_feed(stream, chunk);
    return stream_report(stream, error);
}

bool json_stream_finish(struct json_stream *stream, struct error *error)
{
    stream->failed = stream->failed || !feed_gathered(stream) || !parser_finish(&stream->parser);
    return stream_report(stream, error);
}

void json_stream_destroy(struct json_stream *stream)
{
    if (!stream)
        return;
    yajl_free(stream->parser.yajl);
    builder_deinit(&stream->builder);
    buffer_deinit(&stream->gathered);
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
