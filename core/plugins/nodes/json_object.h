/* json_object.h - the small JSON objects that annotations hold. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_JSON_OBJECT_H
#define TEPHRA_CORE_PLUGINS_NODES_JSON_OBJECT_H

#include "core/base/doc.h"

/* Reads null, or an object of nulls, strings, numbers and objects at most `depth` deep. A number
 * that is no int64 becomes a string. The last of two equal keys wins. */
MUST_CHECK bool json_object_read(struct arena *arena, const char *text, unsigned depth,
                                 struct doc *object);

#endif
