#include "tools/api/questions.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/api/views.h"
#include "tools/cli/catalog.h"
#include "watchers/http/http.h"

#define PRINTING_FLAGS "output,format,out" /* They stay with the asker. */
#define OPERAND_KEY "operand"

const struct api_question API_QUESTIONS[] = {
    {"explain", "at,cycle", EXPLAIN_VIEW},
    {"jobs", "at,since,until,queue", JOBS_VIEW},
    {"queues", "at,since,until", NULL},
    {"incidents", "at,since,until,last,max-records,starving-after", INCIDENTS_VIEW},
    {"usage", "by,since,until", USAGE_VIEW},
    {"report", "since,until,last,max-records", REPORT_VIEW},
    {NULL, NULL, NULL},
};

const struct api_question *api_question_find(const char *name)
{
    for (const struct api_question *question = API_QUESTIONS; question->name; question++)
        if (text_equal(question->name, name))
            return question;
    return NULL;
}

static bool is_listed(const char *list, const char *flag, struct arena *arena)
{
    const struct text_list flags = text_split(arena, list, ',');

    return text_list_has(&flags, flag);
}

/* As they were read, so that "2h" is two hours before the asker's now. */
static struct text_list flag_values(struct arena *arena, const struct flag *flag,
                                    const void *options)
{
    const void *value = (const char *)options + flag->offset;
    struct text_list values = {0};
    const char *text;

    switch (flag->type) {
    case FLAG_TYPE_LIST:
    case FLAG_TYPE_REPEATED:
        return *(const struct text_list *)value;
    case FLAG_TYPE_BOOLEAN:
        text = *(const bool *)value ? "true" : "false";
        break;
    case FLAG_TYPE_TEXT:
        text = *(const char *const *)value;
        break;
    case FLAG_TYPE_CHOICE:
        text = flag->choices[*(const unsigned *)value];
        break;
    case FLAG_TYPE_REAL:
        text = arena_printf(arena, "%.17g", *(const double *)value);
        break;
    case FLAG_TYPE_TIME:
        text = arena_copy_text(arena, time_format(*(const int64_t *)value).text);
        break;
    default:
        text = arena_printf(arena, "%" PRId64 "%s", *(const int64_t *)value,
                            flag->type == FLAG_TYPE_DURATION ? "ms" : "");
    }
    ARENA_PUSH(arena, &values, text);
    return values;
}

static void append_parameters(struct buffer *url, const char *key, const struct text_list *values)
{
    ARRAY_EACH (value, values) {
        buffer_printf(url, "%c%s=", strchr(buffer_text(url), '?') ? '&' : '?', key);
        http_escape(url, *value);
    }
}

static bool append_flags(struct buffer *url, const struct api_question *question,
                         const struct invocation *call, struct error *error)
{
    const struct flag_table *table = catalog_find(question->name)->flags;

    for (const struct flag *flag = table->flags; flag < table->flags + table->count; flag++) {
        const bool prints = is_listed(PRINTING_FLAGS, flag->name, call->arena);

        if (prints || !invocation_has_flag(call, flag->name))
            continue;
        if (!is_listed(question->flags, flag->name, call->arena))
            return error_set(error, ERROR_USAGE, "--%s needs a journal at hand", flag->name);

        const struct text_list values = flag_values(call->arena, flag, call->options);

        append_parameters(url, flag->name, &values);
    }
    return true;
}

bool api_question_url(const struct api_question *question, const struct invocation *call,
                      const char *namespace, const char **url, struct error *error)
{
    struct buffer text = {0};

    buffer_printf(&text, API_PATH "%s", *namespace ? "/namespaces/" : "");
    http_escape(&text, namespace);
    buffer_printf(&text, "/" API_RESOURCE "/%s", question->name);
    append_parameters(&text, OPERAND_KEY, &call->operands);

    const bool ok = append_flags(&text, question, call, error);

    *url = arena_copy_text(call->arena, buffer_text(&text));
    buffer_deinit(&text);
    return ok;
}

/* Days of an eviction loop cannot be read in the time that a question has, and that is when an
 * answer is needed most. */
void api_question_bound(const struct api_question *question, struct arena *arena,
                        struct text_list *words)
{
    if (is_listed(question->flags, "max-records", arena))
        ARENA_PUSH(arena, words, "--max-records=3000000");
}

bool api_question_take(const struct api_question *question, const char *key, const char *value,
                       struct arena *arena, struct question_words *words, struct error *error)
{
    if (text_equal(key, "timeout")) /* Kubernetes' clients add it, for the API server. */
        return true;
    if (text_equal(key, OPERAND_KEY))
        ARENA_PUSH(arena, &words->operands, arena_copy_text(arena, value));
    else if (is_listed(question->flags, key, arena))
        ARENA_PUSH(arena, &words->flags, arena_printf(arena, "--%s=%s", key, value));
    else
        return error_set(error, ERROR_USAGE, "%s has no parameter \"%.60s\"; it takes %s",
                         question->name, key, question->flags);
    return true;
}
