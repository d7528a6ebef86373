/* yaml_write.c - documents to YAML text, through libyaml's emitter. */
#include "conf/yaml.h"

#include <math.h>
#include <yaml.h>

#include "conf/encoding.h"
#include "conf/json.h"
#include "conf/yaml_scalar.h"
#include "core/base/text.h"

struct yaml_writer {
    yaml_emitter_t emitter;
    struct buffer text;
};

static int append_output(void *context, unsigned char *data, size_t size)
{
    buffer_append(context, data, size);
    return true;
}

/* The emitter fails only for lack of memory, or for events out of order. */
static void emit(struct yaml_writer *writer, int initialized, yaml_event_t *event)
{
    ASSERT(initialized && yaml_emitter_emit(&writer->emitter, event));
}

/* Emits writer->text. */
static void emit_scalar(struct yaml_writer *writer, yaml_scalar_style_t style)
{
    const yaml_char_t *text = (const yaml_char_t *)buffer_text(&writer->text);
    yaml_event_t event;

    emit(writer,
         yaml_scalar_event_initialize(&event, NULL, NULL, text, (int)writer->text.size, true, true,
                                      style),
         &event);
    buffer_clear(&writer->text);
}

/* Other readers of YAML 1.1 also know dates, numbers in base 60, and `=`. */
static bool needs_quotes(const char *text)
{
    struct doc value;

    return yaml_scalar_resolve(text, &value) || text_equal(text, "<<") || text_equal(text, "=") ||
           (strchr("0123456789+-.", text[0]) && !text[strspn(text, "0123456789+-.:_ eETtZ")]);
}

/* Emits writer->text so that it reads back as a string. */
static void emit_string(struct yaml_writer *writer)
{
    const char *text = buffer_text(&writer->text);

    emit_scalar(writer, needs_quotes(text)   ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                        : strchr(text, '\n') ? YAML_LITERAL_SCALAR_STYLE
                                             : YAML_ANY_SCALAR_STYLE);
}

static void write_string(struct yaml_writer *writer, struct bytes raw)
{
    struct bytes text = utf8_repair(&writer->text, raw);

    if (!writer->text.size)
        buffer_append(&writer->text, text.data, text.size);
    emit_string(writer);
}

/* With a point, so that it reads back as a real. */
static void write_real(struct yaml_writer *writer, double real)
{
    struct buffer digits = {0};

    json_write_real(&digits, real);

    const char *text = buffer_text(&digits);
    int mantissa = (int)strcspn(text, "e");
    buffer_printf(&writer->text, "%.*s%s%s", mantissa, text,
                  isfinite(real) && !strchr(text, '.') ? ".0" : "", text + mantissa);
    buffer_deinit(&digits);
    emit_scalar(writer, YAML_PLAIN_SCALAR_STYLE);
}

static void write_value(struct yaml_writer *writer, const struct doc *doc);

static void write_list(struct yaml_writer *writer, const struct doc *list)
{
    yaml_event_t event;

    emit(writer,
         yaml_sequence_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_SEQUENCE_STYLE),
         &event);
    DOC_EACH_ITEM (item, list)
        write_value(writer, item);
    emit(writer, yaml_sequence_end_event_initialize(&event), &event);
}

static void write_map(struct yaml_writer *writer, const struct doc *map)
{
    yaml_event_t event;

    emit(writer,
         yaml_mapping_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_MAPPING_STYLE),
         &event);
    DOC_EACH_MEMBER (member, map) {
        write_string(writer, (struct bytes){member->key, strlen(member->key)});
        write_value(writer, &member->value);
    }
    emit(writer, yaml_mapping_end_event_initialize(&event), &event);
}

static void write_value(struct yaml_writer *writer, const struct doc *doc)
{
    switch (doc ? doc->type : DOC_NULL) {
    case DOC_NULL:
    case DOC_BOOLEAN:
    case DOC_INTEGER:
        json_write(&writer->text, doc);
        emit_scalar(writer, YAML_PLAIN_SCALAR_STYLE);
        break;
    case DOC_REAL:
        write_real(writer, doc->real);
        break;
    case DOC_STRING:
        write_string(writer, doc_bytes(doc));
        break;
    case DOC_BYTES:
        base64_encode(&writer->text, doc_bytes(doc));
        emit_string(writer);
        break;
    case DOC_LIST:
        write_list(writer, doc);
        break;
    case DOC_MAP:
        write_map(writer, doc);
        break;
    }
}

void yaml_write(struct buffer *out, const struct doc *doc)
{
    struct yaml_writer writer = {0};
    yaml_event_t event;

    ASSERT(yaml_emitter_initialize(&writer.emitter));
    yaml_emitter_set_output(&writer.emitter, append_output, out);
    yaml_emitter_set_unicode(&writer.emitter, true);
    yaml_emitter_set_width(&writer.emitter, -1);
    emit(&writer, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING), &event);
    emit(&writer, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true), &event);
    write_value(&writer, doc);
    /* This flushes. Ending the stream could add `...`, after which no caller could append. */
    emit(&writer, yaml_document_end_event_initialize(&event, true), &event);
    yaml_emitter_delete(&writer.emitter);
    buffer_deinit(&writer.text);
}
