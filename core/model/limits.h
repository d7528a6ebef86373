/* limits.h - how large a tenant's object may be. docs/reference/limits.md states the same.
 *
 * The API server stores 1.5 MiB of nearly anything, and some fields cost a cycle their size times
 * the nodes or the pods. An object past a limit is set aside, and the model is built from a trimmed
 * copy of it, which keeps what a bound pod needs to take its room. The journal keeps it whole. */
#ifndef TEPHRA_CORE_MODEL_LIMITS_H
#define TEPHRA_CORE_MODEL_LIMITS_H

#include "core/base/doc.h"
#include "core/base/error.h"
#include "core/record/kind.h"

/* The others are in the table in limits.c. */
enum {
    LIMIT_CONTAINERS = 256,
    LIMIT_TEXT_BYTES = 16 << 10,  /* Of any one kept key or string. */
    LIMIT_UNLISTED_RESOURCES = 32 /* In one object, and in one namespace: see unlisted.h. */
};

/* Whether a kept form of that many bytes is within every limit. The message names the field. */
MUST_CHECK bool limits_check(enum kind kind, const struct doc *object, size_t kept_bytes,
                             struct error *error);
/* Cuts down or removes what is past a limit. The object must be the caller's own copy. */
void limits_trim(struct arena *arena, enum kind kind, struct doc *object);

#endif
