#include "tests/core/plugins/node_checks.h"

#include "conf/yaml.h"
#include "core/cycle/hooks.h"
#include "core/search/search.h"
#include "core/search/searcher.h"

struct probe {
    const char *pod;
    void (*ask)(struct cycle *cycle, const struct task *task, struct buffer *answer);
    struct buffer answer;
};

void given_labels(struct scenario *scenario, const char *node, const char *labels)
{
    given_change(scenario, KIND_NODE, node,
                 arena_printf(&scenario->arena, "metadata: {labels: {%s}}", labels));
}

struct scenario *zoned_scenario(const char *actions, const char *tiers)
{
    static const char *const names[] = {"a1", "a2", "b1", "x1"};
    struct scenario *scenario = scenario_create(actions, tiers);

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        given_node(scenario, names[i], "cpu: 8");
        if (names[i][0] != 'x')
            given_labels(scenario, names[i],
                         arena_printf(&scenario->arena, ZONE ": %c", names[i][0]));
    }
    return scenario;
}

void given_foreign_pod(struct scenario *scenario, const char *namespace, const char *job,
                       const char *node, const char *snippet)
{
    const char *name = arena_printf(&scenario->arena, "%s-on-%s", job, node);

    given(scenario,
          "{kind: Pod, metadata: {name: %s, namespace: %s, labels: {job: %s}},"
          " spec: {nodeName: %s, %s}, status: {phase: Running}}",
          name, namespace, job, node, snippet);
}

static void ask_filters(struct cycle *cycle, const struct task *task, struct buffer *answer)
{
    ARRAY_EACH (node, &cycle->columns->nodes) {
        const struct complaint *complaint = node_complaint(cycle, task, *node);

        buffer_printf(answer, "%s%s%s", answer->size ? " " : "",
                      complaint ? complaint->filter : "ok",
                      complaint && complaint->grade != COMPLAINT_RESOLVABLE ? "!" : "");
    }
}

static void ask_complaints(struct cycle *cycle, const struct task *task, struct buffer *answer)
{
    ARRAY_EACH (node, &cycle->columns->nodes) {
        const struct complaint *complaint = node_complaint(cycle, task, *node);

        buffer_printf(answer, "%s%s", answer->size ? "; " : "", complaint ? complaint->text : "ok");
    }
}

static void ask_scores(struct cycle *cycle, const struct task *task, struct buffer *answer)
{
    const struct node_list *nodes = &cycle->columns->nodes;
    const struct candidates group = candidates_of(nodes, cycle->arena);
    struct scores sums = {ARENA_ARRAY(cycle->arena, double, cycle->columns->padded_count),
                          ARENA_ARRAY(cycle->arena, double, cycle->columns->padded_count)};

    EACH_PARTICIPANT (cycle->global, HOOK_LOCAL_SCORE)
        self->plugin->local_score(self, task->pod.shape, (struct span){.count = nodes->count},
                                  sums);
    EACH_PARTICIPANT (cycle->global, HOOK_SCORE)
        if (self->plugin->scores(self, task))
            ck_assert(self->plugin->score(self, task, &group, sums));
    for (uint32_t i = 0; i < nodes->count; i++)
        buffer_printf(answer, "%s%g", i ? " " : "", sums.node[i] + sums.batch[i]);
}

static void opened(void *context, struct cycle *cycle)
{
    struct probe *probe = context;
    const struct stored *pod = store_find(&cycle->model->store, KIND_POD, "default", probe->pod);

    ck_assert_msg(pod, "there is no pod %s", probe->pod);
    probe->ask(cycle, pod->task, &probe->answer);
}

static const char *run_once(struct scenario *scenario, struct probe probe, bool plain)
{
    const struct observer observer = {&probe, .opened = opened};
    struct buffer verdict = {0};

    core_decide(scenario->core,
                &(struct cycle_request){scenario->now_ms, .observer = &observer, .plain = plain},
                &verdict);

    const char *answer = arena_copy_text(&scenario->arena, buffer_text(&probe.answer));
    buffer_deinit(&probe.answer);
    buffer_deinit(&verdict);
    return answer;
}

static const char *run(struct scenario *scenario, struct probe probe)
{
    const char *answer = run_once(scenario, probe, false);

    ck_assert_str_eq(run_once(scenario, probe, true), answer);
    return answer;
}

const char *probe_filters(struct scenario *scenario, const char *pod)
{
    return run(scenario, (struct probe){.pod = pod, .ask = ask_filters});
}

const char *probe_complaints(struct scenario *scenario, const char *pod)
{
    return run(scenario, (struct probe){.pod = pod, .ask = ask_complaints});
}

const char *probe_scores(struct scenario *scenario, const char *pod)
{
    return run(scenario, (struct probe){.pod = pod, .ask = ask_scores});
}

const char *probe_conf(struct scenario *scenario, const char *tiers)
{
    const char *yaml = scenario_conf(scenario, "enqueue, allocate", tiers);
    struct arena *arena = &scenario->arena;
    struct finding_list findings = {0};
    const char *text = "";
    struct error error;
    struct doc conf;

    CHECK_OK(yaml_parse(arena, "conf", (struct bytes){yaml, strlen(yaml)}, &conf, &error), error);
    conf_check(arena, &conf, &findings);
    ARRAY_EACH (finding, &findings)
        if (finding->severity != SEVERITY_ADVICE)
            text = arena_printf(arena, "%s%s: %s\n", text,
                                finding->severity == SEVERITY_ERROR ? "error" : "ignored",
                                finding->message);
    return text;
}
