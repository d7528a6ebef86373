/* requests.h - the request that carries each kind of write, within the chart's ClusterRole.
 *
 * Each fills in the verb, target and body, and borrows from its arguments. Every one of them
 * carries the object's UID, so none can reach a namesake. */
#ifndef TEPHRA_WATCHERS_KUBE_REQUESTS_H
#define TEPHRA_WATCHERS_KUBE_REQUESTS_H

#include "core/write.h"
#include "watchers/kube/api.h"

void request_binding(struct api_request *request, struct arena *arena, const struct write *write);
void request_deletion(struct api_request *request, struct arena *arena, const struct write *write);
/* Stores `merged`, which is the write's object with the changes, unless the server has moved on
 * from its resourceVersion. `original` is the object without them. */
void request_change(struct api_request *request, struct arena *arena, const struct write *write,
                    const struct doc *original, const struct doc *merged);
/* Turns such a PUT into a merge PATCH with the same effect and the same preconditions. */
void request_as_patch(struct api_request *request, struct arena *arena, const struct doc *original);

/* Whether the ClusterRole lets us GET the kind, and the object cache may lack its full form. */
bool request_may_fetch(enum kind kind);

#endif
