#include "tools/cli/history/scope.h"

const char *scope_text(struct arena *arena, const struct doc *answer)
{
    const char *namespace = doc_text(doc_get(answer, "namespace"));
    const char *where = *namespace ? arena_printf(arena, " in namespace %s", namespace) : "";

    if (!doc_get(answer, "since"))
        return arena_printf(arena, "%s at %s", where, doc_text(doc_get(answer, "at")));
    return arena_printf(arena, "%s from %s to %s", where, doc_text(doc_get(answer, "since")),
                        doc_text(doc_get(answer, "until")));
}
