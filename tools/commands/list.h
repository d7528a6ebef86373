/* list.h - every command, in the order of help. COMMAND(name) stands for `name_command`. */

/* Scheduling a real cluster. */

/* Scheduling the embedded cluster. */

/* Asking why. */

/* Reading history. */
COMMAND(export)
COMMAND(usage)
COMMAND(report)

/* Looking after a journal. */
COMMAND(journal_info)
COMMAND(journal_verify)
COMMAND(journal_backup)
COMMAND(journal_extract)

/* Checking a conf. */

/* About tephra itself. */
COMMAND(completion)
COMMAND(manual)
