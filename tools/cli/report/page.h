/* page.h - a report as one HTML file, which makes no outside request. */
#ifndef TEPHRA_TOOLS_CLI_REPORT_PAGE_H
#define TEPHRA_TOOLS_CLI_REPORT_PAGE_H

#include "core/base/doc.h"

/* Appends the page for a document from report_build(). With NULL, the page asks its own server for
 * "report" and "explain" instead. */
void report_page_write(struct buffer *out, const struct doc *report);

#endif
