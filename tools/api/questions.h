/* questions.h - the commands that can be asked through the Kubernetes API, and their URLs.
 *
 *     /apis/visibility.tephra/v1/namespaces/ml/answers/explain?operand=job/train&at=2h
 *
 * A parameter is a flag of the command. Without the namespace, the answer is cluster-wide. */
#ifndef TEPHRA_TOOLS_API_QUESTIONS_H
#define TEPHRA_TOOLS_API_QUESTIONS_H

#include "tools/api/tenant_view.h"
#include "tools/cli/command.h"

#define API_GROUP "visibility.tephra"
#define API_VERSION "v1"
#define API_RESOURCE "answers"
#define API_PATH "/apis/" API_GROUP "/" API_VERSION

struct api_question {
    const char *name;  /* The command's. */
    const char *flags; /* A comma list of those that a caller may set. None names a file. */
    const struct visible_map *view; /* NULL if it is only asked about the whole cluster. */
};

/* Ends with a row without a name. */
extern const struct api_question API_QUESTIONS[];

/* NULL if there is none. */
const struct api_question *api_question_find(const char *name);

/* The path and query that ask what the command line does. `namespace` may be empty. */
MUST_CHECK bool api_question_url(const struct api_question *question, const struct invocation *call,
                                 const char *namespace, const char **url, struct error *error);

/* The way back: a command line, gathered one parameter at a time. */
struct question_words {
    struct text_list flags;
    struct text_list operands;
};

MUST_CHECK bool api_question_take(const struct api_question *question, const char *key,
                                  const char *value, struct arena *arena,
                                  struct question_words *words, struct error *error);
/* Appends the flags that keep a question short. The asker's own come later, and override them. */
void api_question_bound(const struct api_question *question, struct arena *arena,
                        struct text_list *words);

#endif
