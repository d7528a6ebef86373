/* guard.h - survives LMDB on a damaged file.
 *
 * LMDB trusts every byte that it maps, so a flipped bit or a truncation ends in SIGSEGV, SIGBUS or
 * an assertion. The first use installs handlers; a fault outside a guarded call goes to whichever
 * handler was there before. */
#ifndef TEPHRA_JOURNAL_GUARD_H
#define TEPHRA_JOURNAL_GUARD_H

#include <lmdb.h>

/* Returns an LMDB result code. */
typedef int guarded_call(void *context);

/* For calls that only read: a fault abandons the call, and gives MDB_CORRUPTED. */
int guard_reading(guarded_call *call, void *context);
/* For calls that edit pages, where a fault may have overrun the heap, so that nothing is safe any
 * more: it creates the file `marker`, says that the journal in `directory` is damaged, and ends the
 * process with status 1. */
int guard_writing(guarded_call *call, void *context, const char *directory, const char *marker);

/* For mdb_env_set_assert(). */
void guard_assertion(MDB_env *environment, const char *message);

#endif
