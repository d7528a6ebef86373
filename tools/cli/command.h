/* command.h - what a command declares, and what it is called with.
 *
 * Help, the man page and shell completion are all made from these declarations. A new command is
 * a file in tools/commands/ and a row in tools/cli/commands/list.h:
 *
 *     static const struct flag_table table = FLAG_TABLE("Flags", export_flags);
 *
 *     const struct command export_command = {
 *         .name = "export",
 *         .summary = "Print the history of decisions",
 *         .examples = {{"Last week's evictions", "tephra export --since 7d --type evict"}},
 *         .journal = JOURNAL_FLAG_REQUIRED,
 *         .flags = &table,
 *         .options_size = sizeof(struct export_options),
 *         .run = export_run,
 *     }; */
#ifndef TEPHRA_TOOLS_CLI_COMMAND_H
#define TEPHRA_TOOLS_CLI_COMMAND_H

#include "conf/flags.h"
#include "core/base/doc.h"

/* Such as "0.1.0". */
extern const char TEPHRA_VERSION[];

enum exit_status {
    EXIT_STATUS_DONE,
    EXIT_STATUS_NO,     /* A replay differs, a journal is damaged, a conf is invalid. */
    EXIT_STATUS_FAILED, /* The job could not be done. */
};

enum output_format {
    OUTPUT_TEXT,
    OUTPUT_JSON,
};

/* Whether a command takes --journal, which defaults to $TEPHRA_JOURNAL. */
enum journal_flag {
    JOURNAL_FLAG_NONE,
    JOURNAL_FLAG_OPTIONAL,
    JOURNAL_FLAG_REQUIRED,
    JOURNAL_FLAG_MANY, /* Required, and may repeat. */
};

/* Whether a command takes the flags of tools/cli/scheduler_flags.h. */
enum scheduler_flags {
    SCHEDULER_FLAGS_NONE,
    SCHEDULER_FLAGS_SIMULATED, /* All are accepted; help shows those that alter decisions. */
    SCHEDULER_FLAGS_LIVE,      /* The log is a daemon's too, with times. */
};

struct invocation {
    struct arena *arena; /* Lasts until the process ends. */
    void *options;       /* The command's own struct: zeroed, then filled by its flags. */
    struct scheduler_options *scheduler; /* Checked and complete; NULL unless declared. */
    struct text_list operands;
    struct text_list given;      /* The names of the flags that were there. */
    struct text_list journals;   /* Every --journal, or else $TEPHRA_JOURNAL. */
    const char *journal;         /* The first of them; NULL if there is none. */
    const struct remote *remote; /* Under kubectl: whom to ask, in place of journals. */
    enum output_format output;
    int64_t now_ms;
    bool answer_is_no; /* Set it to exit with 1, with or without an error. */
};

struct example {
    const char *purpose;
    const char *line;
};

#define COMMAND_EXAMPLE_LIMIT 6
#define OPERANDS_UNLIMITED UINT32_MAX

struct command {
    const char *name;        /* One word, or two for a sub-command: "journal info". */
    const char *summary;     /* A short line without a full stop. */
    const char *description; /* Optional paragraphs, split by "\n" and wrapped when shown. */
    struct example examples[COMMAND_EXAMPLE_LIMIT];
    const char *operands; /* For the usage line: "KIND/NAME". */
    uint32_t minimum_operands;
    uint32_t maximum_operands;
    enum journal_flag journal;
    enum scheduler_flags scheduler;
    bool output; /* Takes -o text|json. For other formats, declare a flag of your own. */
    bool lasts;  /* It runs until it is stopped, so it must give memory back. */
    const struct flag_table *flags; /* Optional. Its offsets refer to `options`. */
    size_t options_size;
    /* An error is printed by the caller. ERROR_CORRUPT exits with 1, any other with 2. Standard
     * output is flushed and checked afterwards, so a failed write needs no test here. */
    bool (*run)(struct invocation *call, struct error *error);
    /* In place of `run`, for a command that can also be asked through the API. One reads the
     * journals into the document of `-o json`. The other prints it in any format, and may run on
     * another machine: it has only the document and the flags. */
    bool (*answer)(struct invocation *call, struct doc *answer, struct error *error);
    bool (*print)(struct invocation *call, const struct doc *answer, struct error *error);
};

/* In the order of help; ends in NULL. */
extern const struct command *const COMMANDS[];

bool invocation_has_flag(const struct invocation *call, const char *name);

/* Finds the command that the words after the program's name ask for, and runs it. `remote`
 * is NULL except under kubectl. */
enum exit_status command_main(const struct text_list *words, const struct remote *remote);
/* The document that a command with answer() gives for the words after its name. */
MUST_CHECK bool command_answer(const struct command *command, const struct text_list *words,
                               const struct remote *remote, struct arena *arena, struct doc *answer,
                               struct error *error);

#endif
