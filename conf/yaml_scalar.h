/* yaml_scalar.h - what an unquoted YAML scalar means to kubectl. Private to the reader and writer.
 */
#ifndef TEPHRA_CONF_YAML_SCALAR_H
#define TEPHRA_CONF_YAML_SCALAR_H

#include "core/base/doc.h"

/* Whether `text` is a null, a boolean or a number, which may be infinite or NaN. */
MUST_CHECK bool yaml_scalar_resolve(const char *text, struct doc *value);

#endif
