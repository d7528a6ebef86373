/* list.h - every command, in the order of help. COMMAND(name) stands for `name_command`. */

/* Scheduling a real cluster. */

/* Scheduling the embedded cluster. */

/* Asking why. */

/* Reading history. */

/* Looking after a journal. */
COMMAND(journal_info)
COMMAND(journal_verify)
COMMAND(journal_backup)

/* Checking a conf. */

/* About tephra itself. */
COMMAND(completion)
COMMAND(manual)
