/* views.h - what a tenant sees of each answer: see tenant_view.h for the rules.
 *
 * List a text only if it cannot hold the bare name of an object in another namespace. */
#ifndef TEPHRA_TOOLS_API_VIEWS_H
#define TEPHRA_TOOLS_API_VIEWS_H

#include "tools/api/tenant_view.h"

extern const struct visible_map EXPLAIN_VIEW[];
extern const struct visible_map JOBS_VIEW[];
extern const struct visible_map INCIDENTS_VIEW[];
extern const struct visible_map USAGE_VIEW[];
extern const struct visible_map REPORT_VIEW[];

#endif
