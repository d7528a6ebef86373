/* program.h - runs a kubeconfig's exec plugin, without a shell and without blocking the loop. */
#ifndef TEPHRA_WATCHERS_KUBE_PROGRAM_H
#define TEPHRA_WATCHERS_KUBE_PROGRAM_H

#include <uv.h>

#include "conf/kubeconfig.h"

struct program;

/* Gets what it printed, or else an error. The program is invalid afterwards. */
typedef void program_done(void *context, struct bytes output, const struct error *error);

/* Borrows the plugin until the end. `done` is called from the loop, even if it cannot start. */
struct program *program_start(uv_loop_t *loop, const struct exec_plugin *plugin, program_done *done,
                              void *context);
/* Kills it, and calls nothing. */
void program_cancel(struct program *program);

#endif
