#include "tests/core/plugins/queue_checks.h"

#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/conf_check.h"

const char *decided_names(struct scenario *scenario, enum decision_type type)
{
    const char *names = "";

    ARRAY_EACH (decision, &scenario->verdict.decisions)
        if (decision->type == type)
            names =
                arena_printf(&scenario->arena, "%s%s%s", names, *names ? " " : "", decision->name);
    return names;
}

int binds_of_job(const struct scenario *scenario, const char *job)
{
    int count = 0;

    ARRAY_EACH (decision, &scenario->verdict.decisions)
        count += decision->type == DECISION_BIND && text_equal(decision->podgroup, job);
    return count;
}

struct gauge_log {
    struct observer observer;
    struct arena *arena;
    struct doc values; /* By "NAME QUEUE". */
};

static void note_gauge(void *context, const struct gauge *gauge)
{
    struct gauge_log *log = context;

    if (gauge->queue && !gauge->resource)
        doc_put(log->arena, &log->values,
                arena_printf(log->arena, "%s %s", gauge->name, gauge->queue),
                doc_of_real(gauge->value));
}

void given_queue_gauges(struct scenario *scenario)
{
    struct gauge_log *log = ARENA_NEW(&scenario->arena, struct gauge_log);

    log->observer = (struct observer){.context = log, .gauge = note_gauge};
    log->arena = &scenario->arena;
    scenario->observer = &log->observer;
}

double queue_gauge(const struct scenario *scenario, const char *name, const char *queue)
{
    const struct gauge_log *log = scenario->observer->context;
    const struct doc *value = doc_get(&log->values, arena_printf(log->arena, "%s %s", name, queue));

    ck_assert_msg(value, "queue %s has no gauge %s", queue, name);
    return doc_real(value, 0);
}

const char *load_doubtful_conf(struct scenario *scenario, const char *actions, const char *tiers)
{
    struct arena *arena = &scenario->arena;
    struct conf_file file = {"", .text = scenario_conf(scenario, actions, tiers)};
    struct finding_list findings = {0};
    struct error error;

    CHECK_OK(yaml_parse(arena, "conf", (struct bytes){file.text, strlen(file.text)}, &file.document,
                        &error),
             error);
    if (conf_check(arena, &file.document, &findings))
        scenario_apply(scenario, (struct record){RECORD_CONFIG, .config.files = {&file, 1, 1}});
    ARRAY_EACH (finding, &findings)
        if (finding->severity != SEVERITY_ADVICE)
            return arena_printf(arena, "%s: %s",
                                finding->severity == SEVERITY_ERROR ? "error" : "ignored",
                                finding->message);
    return "";
}
