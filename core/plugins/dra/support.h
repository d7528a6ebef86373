/* support.h - what tephra would not honour in an object of DRA, found without deciding anything. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_SUPPORT_H
#define TEPHRA_CORE_PLUGINS_DRA_SUPPORT_H

#include "core/base/doc.h"
#include "core/record/kind.h"

/* The feature for which a device of a ResourceSlice is never given, or NULL. */
const char *dra_unsupported_in_device(const struct doc *device);
/* A clause such as "has ..., and would ...", about a kept DeviceClass, ResourceSlice or
 * ResourceClaim. NULL if all is well, and for any other kind. */
const char *dra_concern(struct arena *arena, enum kind kind, const struct doc *object);
/* Whether a device with this taint needs a toleration. */
bool device_taint_repels(const struct doc *taint);

#endif
