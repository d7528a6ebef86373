/* semver.h - versions as semver.org 2.0.0 defines them. */
#ifndef TEPHRA_CORE_CEL_SEMVER_H
#define TEPHRA_CORE_CEL_SEMVER_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/arena.h"

struct semver {
    uint64_t numbers[3];    /* Major, minor and patch. */
    const char *prerelease; /* Within the text that was parsed. */
    size_t prerelease_size;
};

MUST_CHECK bool semver_parse(const char *text, struct semver *version);
/* Drops a leading v and leading zeros, and adds what is missing: v01.2 gives 1.2.0. */
const char *semver_normalize(struct arena *arena, const char *text);
/* -1, 0 or 1. Build metadata plays no part. */
int semver_compare(const struct semver *left, const struct semver *right);

#endif
