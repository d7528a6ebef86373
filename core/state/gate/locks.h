/* locks.h - the gate's last step: binds that need a node's lock go one at a time.
 *
 * It comes after the rules, and is not all-or-nothing, since two pods of one gang may need the
 * same lock. */
#ifndef TEPHRA_CORE_STATE_GATE_LOCKS_H
#define TEPHRA_CORE_STATE_GATE_LOCKS_H

#include "core/state/gate/rule.h"

/* Moves the unsent binds that need a lock to their nodes' lines, asks for the lock for the first
 * of each line, and puts back a bind whose lock has been seen. */
void lock_lines_pass(struct gate_writer *writer);
/* Removes the locks that were left behind. */
void lock_lines_sweep(struct gate_writer *writer);
/* These three are as in gate.h. */
int64_t lock_lines_due_ms(const struct gate *gate);
void lock_lines_close(struct gate *gate, bool abandon, struct arena *arena,
                      struct closure_list *closures);
void lock_lines_clear(struct gate *gate);

#endif
