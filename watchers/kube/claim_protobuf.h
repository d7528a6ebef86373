/* claim_protobuf.h - changing a ResourceClaim that has opaque parameters.
 *
 * The API server compares those parameters byte for byte to see that a spec or an allocation is
 * unchanged, yet its JSON drops the spaces that they were created with. No JSON request can then
 * change the claim. So it is fetched as protobuf, and sent back with only our fields replaced. */
#ifndef TEPHRA_WATCHERS_KUBE_CLAIM_PROTOBUF_H
#define TEPHRA_WATCHERS_KUBE_CLAIM_PROTOBUF_H

#include "core/write.h"

/* Whether the write, which turns `original` into `merged`, must be sent this way. */
bool claim_needs_protobuf(const struct write *write, const struct doc *original,
                          const struct doc *merged);
/* The fetched claim with the UID, resourceVersion, finalizers and consumers of `merged`. Empty if
 * what was fetched is not an object in Kubernetes' protobuf encoding. */
struct bytes claim_protobuf_edit(struct arena *arena, struct bytes fetched,
                                 const struct doc *merged);

#endif
