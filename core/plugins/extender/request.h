/* request.h - the bodies of calls, in the shapes in which Volcano sends its own types.
 *
 * Extenders decode them into those types, so no key is left out and none has another JSON type.
 * What tephra has no counterpart for, such as NUMA and device state, has its empty value. */
#ifndef TEPHRA_CORE_PLUGINS_EXTENDER_REQUEST_H
#define TEPHRA_CORE_PLUGINS_EXTENDER_REQUEST_H

#include "core/cycle/cycle.h"
#include "core/plugins/extender/question.h"

/* What the requests of one cycle share. Zeroed but for the cycle, it is ready. */
struct request_source {
    struct cycle *cycle;
    struct table image_spread; /* On how many nodes each image is; filled on first use. */
};

void request_source_deinit(struct request_source *source);

/* It borrows from the model, and so must be written out before the cycle goes on. */
struct doc request_body(struct request_source *source, const struct extender_question *question,
                        struct arena *arena);

#endif
