/* changes.h - how a Node or a Queue has changed of late, and the evictions that it has seen. */
#ifndef TEPHRA_REPLAY_EXPLAIN_CHANGES_H
#define TEPHRA_REPLAY_EXPLAIN_CHANGES_H

#include "replay/explain/inquiry.h"

/* Sets `timeline`, from the last SCAN_LIMIT_RECORDS records or so. If the object does not exist any
 * more, it is found through the index however long ago it went, and `state` and `summary` are set
 * too; ERROR_NOT_FOUND if it never did. */
MUST_CHECK bool changes_trace(struct inquiry *inquiry, enum kind kind, bool exists,
                              struct error *error);

#endif
