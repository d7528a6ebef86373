/* feature_gates.h - what --feature-gates means to tephra. */
#ifndef TEPHRA_TOOLS_CLI_FEATURE_GATES_H
#define TEPHRA_TOOLS_CLI_FEATURE_GATES_H

#include "tools/cli/scheduler_flags.h"

/* Sets what the gates govern, as for a current API server. Refuses an unknown name, and a value
 * under which Volcano would decide in a way that tephra cannot. Logs each gate without effect. */
MUST_CHECK bool feature_gates_apply(struct arena *arena, struct scheduler_options *options,
                                    struct error *error);

/* The gates that vc-scheduler accepts because it links Kubernetes 1.36, separated by blanks. */
extern const char KUBERNETES_GATE_NAMES[];

#endif
