/* worker.h - the process that answers one question for `serve` or `ui`, and ends.
 *
 * It is this program under another name. It writes one JSON document to standard output. */
#ifndef TEPHRA_TOOLS_API_WORKER_H
#define TEPHRA_TOOLS_API_WORKER_H

#include "core/base/array.h"

#define WORKER_NAME "tephra-worker"

/* Any other end means that there is no whole document. */
enum worker_status {
    WORKER_ANSWERED = 0,
    WORKER_BROKEN = 2,
    WORKER_REFUSED = 3, /* The document is a Kubernetes Status. */
};

enum worker_status worker_main(const struct text_list *words);

#endif
