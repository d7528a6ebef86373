/* list.h - every command, in the order of help. COMMAND(name) stands for `name_command`. */

/* Scheduling a real cluster. */
COMMAND(run)

/* Scheduling the embedded cluster. */
COMMAND(simulate)

/* Asking why. */
COMMAND(explain)
COMMAND(jobs)
COMMAND(queues)
COMMAND(incidents)
COMMAND(cycles)
COMMAND(ui)
COMMAND(serve)

/* Reading history. */
COMMAND(replay)
COMMAND(what_if)
COMMAND(state)
COMMAND(export)
COMMAND(usage)
COMMAND(report)
COMMAND(compare)

/* Looking after a journal. */
COMMAND(journal_info)
COMMAND(journal_verify)
COMMAND(journal_backup)
COMMAND(journal_prune)
COMMAND(journal_extract)

/* Checking a conf. */
COMMAND(conf_check)

/* About tephra itself. */
COMMAND(completion)
COMMAND(manual)
