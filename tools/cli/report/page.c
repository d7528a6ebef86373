#include "tools/cli/report/page.h"

#include <string.h>

#include "conf/json.h"

/* The build turns the files beside this one into lists of bytes. */
static const unsigned char HTML[] = {
#include "page.html.inc"
    0};
static const unsigned char STYLE[] = {
#include "page.css.inc"
    0};
/* The first script defines what the others use, and the last runs them. */
/* clang-format off */
static const unsigned char SCRIPT[] = {
#include "common.js.inc"
#include "charts.js.inc"
#include "groups.js.inc"
#include "incidents.js.inc"
#include "page.js.inc"
#include "panel.js.inc"
#include "start.js.inc"
    0};
/* clang-format on */

/* Appends the template up to a marker, and returns what follows that. */
static const char *copy_until(struct buffer *out, const char *template, const char *marker)
{
    const char *found = strstr(template, marker);

    ASSERT(found);
    buffer_append(out, template, (size_t)(found - template));
    return found + strlen(marker);
}

/* Without a "<", no text of a user's can end the script element or open a comment in it. */
static void append_data(struct buffer *out, const struct doc *report)
{
    struct buffer json = {0};

    json_write(&json, report);
    for (size_t at = 0; at < json.size; at++)
        if (json.data[at] == '<')
            buffer_append_text(out, "\\u003c");
        else
            buffer_append(out, json.data + at, 1);
    buffer_deinit(&json);
}

void report_page_write(struct buffer *out, const struct doc *report)
{
    const char *rest = copy_until(out, (const char *)HTML, "@CONNECT@");

    buffer_append_text(out, report ? "'none'" : "'self'");
    rest = copy_until(out, rest, "@STYLE@");
    buffer_append_text(out, (const char *)STYLE);
    rest = copy_until(out, rest, "@DATA@");
    append_data(out, report);
    rest = copy_until(out, rest, "@SCRIPT@");
    buffer_append_text(out, (const char *)SCRIPT);
    buffer_append_text(out, rest);
}
