/* yaml_build.h - libyaml's events to the builder. Private to the YAML reader. */
#ifndef TEPHRA_CONF_YAML_BUILD_H
#define TEPHRA_CONF_YAML_BUILD_H

#include "core/json/builder.h"

/* The aliases of a text may together expand to this much, and so many times the text up to them. */
#define ALIAS_ALLOWANCE_BYTES (16 << 20)
#define ALIAS_GROWTH_LIMIT 256

/* Reads every document of `text`, starting at the builder's line. *alias_credit_bytes is what
 * aliases may still expand to; the text adds to it as it is read. */
MUST_CHECK bool yaml_build(struct builder *builder, struct bytes text, size_t *alias_credit_bytes);

#endif
