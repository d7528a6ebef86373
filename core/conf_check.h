/* conf_check.h - whether a parsed scheduler conf can come into force. Checking has no effect. */
#ifndef TEPHRA_CORE_CONF_CHECK_H
#define TEPHRA_CORE_CONF_CHECK_H

#include "core/base/array.h"
#include "core/base/doc.h"

enum severity {
    SEVERITY_ADVICE,  /* Valid, but likely to surprise. */
    SEVERITY_IGNORED, /* Volcano would ignore it too: a warning at run time. */
    SEVERITY_ERROR,   /* The conf is invalid, or names something that tephra lacks. */
};

struct finding {
    enum severity severity;
    uint32_t line;
    const char *message; /* Suggests the nearest name for a misspelt one. */
};

struct finding_list ARRAY_OF(struct finding);

/* Appends all that there is to say, and returns whether none of it is an error. */
bool conf_check(struct arena *arena, const struct doc *document, struct finding_list *findings);

#endif
