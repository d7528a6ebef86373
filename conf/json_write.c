/* json_write.c - documents to JSON text. yajl's generator is of no use here: it passes bad UTF-8
 * on or refuses it, prints 20 digits of every real, and spreads `[]` over three lines. */
#include "conf/json.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conf/encoding.h"

/* As a depth: write no white space. */
#define COMPACT (-1)

static void write_escape(struct buffer *out, char character)
{
    static const char special[] = "\"\\\n\r\t";
    const char *found = character ? strchr(special, character) : NULL;

    if (found)
        buffer_append(out, (char[]){'\\', "\"\\nrt"[found - special]}, 2);
    else
        buffer_printf(out, "\\u%04x", (unsigned)character);
}

static void write_string(struct buffer *out, struct bytes raw)
{
    struct buffer scratch = {0};
    struct bytes text = utf8_repair(&scratch, raw);
    size_t written = 0;

    buffer_append(out, "\"", 1);
    for (size_t i = 0; i < text.size; i++) {
        unsigned char character = (unsigned char)text.data[i];

        if (character < ' ' || character == '"' || character == '\\' || character == 0x7F) {
            buffer_append(out, text.data + written, i - written);
            write_escape(out, text.data[i]);
            written = i + 1;
        }
    }
    if (written < text.size)
        buffer_append(out, text.data + written, text.size - written);
    buffer_append(out, "\"", 1);
    buffer_deinit(&scratch);
}

void json_write_text(struct buffer *out, const char *text)
{
    write_string(out, (struct bytes){text, strlen(text)});
}

struct json_decimal {
    char digits[32]; /* Without trailing zeros. */
    int count;
    int exponent; /* Of the first digit. */
};

static struct json_decimal shortest_decimal(double magnitude)
{
    struct json_decimal decimal = {0};
    char text[32];

    /* Any shorter form of a normal number shows at DBL_DIG digits, as trailing zeros. */
    for (int count = magnitude < DBL_MIN ? 1 : DBL_DIG;; count++) {
        snprintf(text, sizeof(text), "%.*e", MINIMUM(count, DBL_DECIMAL_DIG) - 1, magnitude);
        if (count >= DBL_DECIMAL_DIG || strtod(text, NULL) == magnitude)
            break;
    }

    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at != '.')
            decimal.digits[decimal.count++] = *at;
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.digits[--decimal.count] = '\0';
    decimal.exponent = (int)strtol(at + 1, NULL, 10);
    return decimal;
}

void json_write_real(struct buffer *out, double real)
{
    static const char zeros[] = "00000000000000000000";

    if (!isfinite(real)) {
        buffer_append_text(out, "null");
        return;
    }

    struct json_decimal decimal = shortest_decimal(fabs(real));
    const char *digits = decimal.digits;
    int whole = decimal.exponent + 1;

    if (signbit(real))
        buffer_append(out, "-", 1);
    if (decimal.exponent < -6 || decimal.exponent >= 21)
        buffer_printf(out, "%c%s%se%+d", digits[0], digits[1] ? "." : "", digits + 1,
                      decimal.exponent);
    else if (whole <= 0)
        buffer_printf(out, "0.%.*s%s", -whole, zeros, digits);
    else if (whole < decimal.count)
        buffer_printf(out, "%.*s.%s", whole, digits, digits + whole);
    else
        buffer_printf(out, "%s%.*s", digits, whole - decimal.count, zeros);
}

static void write_value(struct buffer *out, const struct doc *doc, int depth);

static void write_line_break(struct buffer *out, int depth)
{
    if (depth != COMPACT)
        buffer_printf(out, "\n%*s", 2 * depth, "");
}

static void write_container(struct buffer *out, const struct doc *doc, int depth)
{
    bool map = doc->type == DOC_MAP;
    int inner = depth == COMPACT ? COMPACT : depth + 1;

    buffer_append(out, map ? "{" : "[", 1);
    for (uint32_t i = 0; i < doc->count; i++) {
        if (i)
            buffer_append(out, ",", 1);
        write_line_break(out, inner);
        if (map) {
            json_write_text(out, doc->members[i].key);
            buffer_append_text(out, depth == COMPACT ? ":" : ": ");
        }
        write_value(out, map ? &doc->members[i].value : &doc->items[i], inner);
    }
    if (doc->count)
        write_line_break(out, depth);
    buffer_append(out, map ? "}" : "]", 1);
}

static void write_value(struct buffer *out, const struct doc *doc, int depth)
{
    switch (doc ? doc->type : DOC_NULL) {
    case DOC_NULL:
        buffer_append_text(out, "null");
        break;
    case DOC_BOOLEAN:
        buffer_append_text(out, doc->boolean ? "true" : "false");
        break;
    case DOC_INTEGER:
        buffer_printf(out, "%" PRId64, doc->integer);
        break;
    case DOC_REAL:
        json_write_real(out, doc->real);
        break;
    case DOC_STRING:
        write_string(out, doc_bytes(doc));
        break;
    case DOC_BYTES:
        buffer_append(out, "\"", 1);
        base64_encode(out, doc_bytes(doc));
        buffer_append(out, "\"", 1);
        break;
    case DOC_LIST:
    case DOC_MAP:
        write_container(out, doc, depth);
        break;
    }
}

void json_write(struct buffer *out, const struct doc *doc)
{
    write_value(out, doc, COMPACT);
}

void json_write_indented(struct buffer *out, const struct doc *doc)
{
    write_value(out, doc, 0);
}
