/* remote.h - asking a cluster's `tephra serve` through its API server, as kubectl-tephra does. */
#ifndef TEPHRA_TOOLS_API_REMOTE_H
#define TEPHRA_TOOLS_API_REMOTE_H

#include "tools/cli/command.h"

/* kubectl's flags. Texts are NULL if they were not given. */
struct remote {
    const char *kubeconfig;
    const char *context;
    const char *namespace; /* By default, the context's. */
    bool all_namespaces;
};

/* In place of the command's answer(). call->remote says whom to ask. */
MUST_CHECK bool remote_answer(const struct command *command, struct invocation *call,
                              struct doc *answer, struct error *error);

/* The program, when it is called kubectl-tephra. */
enum exit_status plugin_main(const struct text_list *words);

#endif
