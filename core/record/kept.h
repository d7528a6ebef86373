/* kept.h - the part of an object that scheduling reads, and so the part that the journal keeps.
 *
 * The kept form has the object's Kubernetes shape, as msgpack, without apiVersion, kind and
 * resourceVersion. It is canonical: objects that agree in the kept fields give the same bytes.
 * It does not depend on the conf. */
#ifndef TEPHRA_CORE_RECORD_KEPT_H
#define TEPHRA_CORE_RECORD_KEPT_H

#include "core/base/doc.h"
#include "core/base/error.h"
#include "core/record/kind.h"

/* Appends the kept form. It never fails: a value of the wrong type is kept as it is. */
void kept_pack(struct buffer *out, enum kind kind, const struct doc *object);

/* Tests the type and syntax of every kept field, in a whole object or a kept one. The message
 * names the field's path, and *line is that value's line. */
MUST_CHECK bool kept_check(enum kind kind, const struct doc *object, uint32_t *line,
                           struct error *error);

#endif
