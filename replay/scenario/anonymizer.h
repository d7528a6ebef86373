/* anonymizer.h - replaces the names in manifests, so that they still schedule in the same way.
 *
 * Invariants:
 *   1. Every text is replaced unless it is known to be vocabulary: a new field leaks nothing.
 *   2. Equal texts stay equal, and names keep their order, by which ties are broken.
 *   3. A replacement is a rank, from which nothing of the name can be guessed. */
#ifndef TEPHRA_REPLAY_SCENARIO_ANONYMIZER_H
#define TEPHRA_REPLAY_SCENARIO_ANONYMIZER_H

#include "core/base/doc.h"
#include "core/base/error.h"
#include "core/base/table.h"

/* A zeroed anonymizer is ready: learn every manifest, seal it, then apply it to each. */
struct anonymizer {
    struct table aliases;
    struct arena arena;
    bool sealed;
    bool met_claim;
    bool met_pattern;
};

void anonymizer_learn(struct anonymizer *anonymizer, const struct doc *manifest);
/* Devices cannot be renamed. Without a claim they play no part, and must be left out. */
bool anonymizer_omits(const struct doc *manifest);
/* ERROR_REFUSED if nodes are selected by a pattern, which the new names would not match. */
MUST_CHECK bool anonymizer_seal(struct anonymizer *anonymizer, struct error *error);
/* The result borrows from the manifest and the anonymizer too. */
struct doc anonymizer_apply(struct anonymizer *anonymizer, struct arena *arena,
                            const struct doc *manifest);
void anonymizer_deinit(struct anonymizer *anonymizer);

#endif
