/* page.h - a report as one HTML file, which makes no request. */
#ifndef TEPHRA_TOOLS_CLI_REPORT_PAGE_H
#define TEPHRA_TOOLS_CLI_REPORT_PAGE_H

#include "core/base/doc.h"

/* Appends the page for a document from report_build(). */
void report_page_write(struct buffer *out, const struct doc *report);

#endif
