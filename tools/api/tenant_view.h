/* tenant_view.h - an answer as someone may see it who has rights in one namespace only.
 *
 * The view is a copy into which only what is listed is taken, so a field that a later release adds
 * stays out until someone lists it. Rules:
 *   1. A map is copied only if its path is listed. Lists do not count as a step of a path.
 *   2. A map with the field `namespace` is copied only if that is the tenant's.
 *   3. Numbers and booleans of such a map are copied, and the texts that are listed.
 *   4. In every text, a name of the form NAMESPACE/NAME or KIND/NAMESPACE/NAME is kept only if
 *      the namespace is the tenant's. Answers write other objects than their subject in no other
 *      way. Queues, nodes and resources belong to no namespace. */
#ifndef TEPHRA_TOOLS_API_TENANT_VIEW_H
#define TEPHRA_TOOLS_API_TENANT_VIEW_H

#include "core/base/doc.h"

/* Keys are separated by spaces; "*" is all of a map whose keys the asker chose. A table ends with a
 * row without a path. */
struct visible_map {
    const char *path;  /* "" for the answer itself. */
    const char *texts; /* Sentences, codes, times, amounts, and the subject's own names. */
    const char
        *names; /* Optional: of any namespace's objects. Hidden unless plainly the tenant's. */
};

/* False if the answer is not about that namespace. */
MUST_CHECK bool tenant_view(struct arena *arena, const struct visible_map *table,
                            const char *namespace, const struct doc *answer, struct doc *view);

#endif
