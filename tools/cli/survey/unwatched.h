/* unwatched.h - the survey's kinds that the scheduler itself does not read. */
#ifndef TEPHRA_TOOLS_CLI_SURVEY_UNWATCHED_H
#define TEPHRA_TOOLS_CLI_SURVEY_UNWATCHED_H

#include "tools/cli/survey/survey.h"

/* Adds to the survey. A kind that the user may not list goes into `unchecked`. */
MUST_CHECK bool survey_unwatched(struct arena *arena, const struct kubeconfig_request *connection,
                                 struct survey *survey, struct error *error);

#endif
