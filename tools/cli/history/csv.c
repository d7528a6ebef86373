#include "tools/cli/history/csv.h"

#include <string.h>

#include "conf/encoding.h"
#include "conf/json.h"

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* Spreadsheets may trim spaces before they look for a formula. */
static bool needs_apostrophe(struct bytes text)
{
    size_t at = 0;

    while (at < text.size && text.data[at] == ' ')
        at++;
    return at < text.size && is_one_of(text.data[at], "=+-@\t\r\n'");
}

static void write_text(struct buffer *out, struct bytes raw)
{
    struct buffer scratch = {0};
    const struct bytes text = utf8_repair(&scratch, raw);
    bool quoted = false;

    for (size_t at = 0; at < text.size; at++)
        quoted |= is_one_of(text.data[at], "\",\r\n");
    buffer_append_text(out, quoted ? "\"" : "");
    buffer_append_text(out, needs_apostrophe(text) ? "'" : "");
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '"')
            buffer_append_text(out, "\"");
        buffer_append(out, text.data + at, 1);
    }
    buffer_append_text(out, quoted ? "\"" : "");
    buffer_deinit(&scratch);
}

static void write_cell(struct buffer *out, const struct doc *value)
{
    if (doc_is(value, DOC_STRING)) {
        write_text(out, (struct bytes){value->text, value->count});
    } else if (doc_is(value, DOC_MAP) || doc_is(value, DOC_LIST)) {
        struct buffer json = {0};

        json_write(&json, value);
        write_text(out, buffer_bytes(&json));
        buffer_deinit(&json);
    } else if (value) {
        json_write(out, value);
    }
}

void csv_write_header(struct buffer *out, const struct text_list *columns)
{
    ARRAY_EACH (column, columns) {
        buffer_append_text(out, column == columns->items ? "" : ",");
        write_text(out, (struct bytes){*column, strlen(*column)});
    }
    buffer_append_text(out, "\r\n");
}

void csv_write_row(struct buffer *out, const struct text_list *columns, const struct doc *row)
{
    ARRAY_EACH (column, columns) {
        buffer_append_text(out, column == columns->items ? "" : ",");
        write_cell(out, doc_get(row, *column));
    }
    buffer_append_text(out, "\r\n");
}
