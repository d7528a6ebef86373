/* conf_check.c - `tephra conf check`: what is wrong with a conf, before it comes into force. */
#include <stdio.h>

#include "conf/file.h"
#include "conf/json.h"
#include "conf/scheduler_conf.h"
#include "tools/cli/command.h"
#include "tools/cli/survey/survey.h"
#include "tools/cli/terminal.h"

struct conf_check_options {
    bool policies;
    const char *kubeconfig;
    const char *context;
    struct text_list scheduler_names;
};

static const struct {
    const char *name;
    enum style style;
} SEVERITIES[] = {
    [SEVERITY_ADVICE] = {"advice", STYLE_BOLD},
    [SEVERITY_IGNORED] = {"ignored", STYLE_WARNING},
    [SEVERITY_ERROR] = {"error", STYLE_BAD},
};

static uint32_t count_findings(const struct scheduler_conf *conf, enum severity severity)
{
    uint32_t count = 0;

    ARRAY_EACH (finding, &conf->findings)
        count += finding->severity == severity;
    return count;
}

static bool is_clean(const struct scheduler_conf *conf)
{
    return scheduler_conf_accepted(conf) && !count_findings(conf, SEVERITY_IGNORED);
}

static void print_verdict(const char *path, const struct scheduler_conf *conf)
{
    uint32_t errors = count_findings(conf, SEVERITY_ERROR);
    uint32_t ignored = count_findings(conf, SEVERITY_IGNORED);
    uint32_t policies = MAXIMUM(conf->record.files.count, 1) - 1;

    terminal_print(STYLE_PLAIN, "%s: ", path);
    if (errors)
        terminal_line(STYLE_BAD, "invalid, with %u error%s", errors, errors == 1 ? "" : "s");
    else if (ignored)
        terminal_line(STYLE_WARNING, "accepted, but %u setting%s would be ignored", ignored,
                      ignored == 1 ? "" : "s");
    else if (policies)
        terminal_line(STYLE_GOOD, "valid, with %u %s", policies,
                      policies == 1 ? "policy" : "policies");
    else
        terminal_line(STYLE_GOOD, "valid");
}

static void print_text(const char *path, const struct scheduler_conf *conf)
{
    ARRAY_EACH (finding, &conf->findings) {
        terminal_print(STYLE_PLAIN, "%s:%u: ", finding->file, finding->line);
        terminal_print(SEVERITIES[finding->severity].style, "%s",
                       SEVERITIES[finding->severity].name);
        terminal_line(STYLE_PLAIN, ": %s", finding->message);
    }
    print_verdict(path, conf);
}

static void print_survey(const struct survey *survey)
{
    uint32_t count = survey->concerns.count;

    ARRAY_EACH (concern, &survey->concerns)
        terminal_line(STYLE_PLAIN, "%s %s%s%s: %s", concern->kind, concern->namespace,
                      *concern->namespace ? "/" : "", concern->name, concern->message);
    ARRAY_EACH (kind, &survey->unchecked)
        terminal_line(STYLE_WARNING, "%ss were not checked: you may not list them", *kind);
    terminal_print(STYLE_PLAIN, "the cluster: ");
    if (count)
        terminal_line(STYLE_WARNING, "%u of %zu objects would not be honoured", count,
                      survey->objects);
    else
        terminal_line(STYLE_GOOD, "all %zu objects would be honoured", survey->objects);
}

static struct doc survey_doc(struct arena *arena, const struct survey *survey)
{
    struct doc cluster = DOC_EMPTY_MAP;
    struct doc concerns = DOC_EMPTY_LIST;

    ARRAY_EACH (concern, &survey->concerns) {
        struct doc *row = doc_push(arena, &concerns, DOC_EMPTY_MAP);

        doc_add(arena, row, "kind", doc_of_text(concern->kind));
        doc_add(arena, row, "namespace", doc_of_text(concern->namespace));
        doc_add(arena, row, "name", doc_of_text(concern->name));
        doc_add(arena, row, "code", doc_of_text(concern->code));
        doc_add(arena, row, "message", doc_of_text(concern->message));
    }
    doc_add(arena, &cluster, "objects", doc_of_integer((int64_t)survey->objects));
    doc_add(arena, &cluster, "findings", concerns);
    ARRAY_EACH (kind, &survey->unchecked)
        doc_push(arena, doc_open(arena, &cluster, "unchecked"), doc_of_text(*kind));
    return cluster;
}

static void print_json(struct arena *arena, const struct scheduler_conf *conf,
                       const struct survey *survey)
{
    struct doc report = DOC_EMPTY_MAP;
    struct doc policies = DOC_EMPTY_LIST;
    struct doc findings = DOC_EMPTY_LIST;
    struct buffer json = {0};

    ARRAY_EACH (file, &conf->record.files)
        if (*file->name)
            doc_push(arena, &policies, doc_of_text(file->name));
    ARRAY_EACH (finding, &conf->findings) {
        struct doc *row = doc_push(arena, &findings, DOC_EMPTY_MAP);

        doc_add(arena, row, "severity", doc_of_text(SEVERITIES[finding->severity].name));
        doc_add(arena, row, "file", doc_of_text(finding->file));
        doc_add(arena, row, "line", doc_of_integer(finding->line));
        doc_add(arena, row, "message", doc_of_text(finding->message));
    }
    doc_add(arena, &report, "valid", doc_of_boolean(scheduler_conf_accepted(conf)));
    doc_add(arena, &report, "clean", doc_of_boolean(is_clean(conf)));
    doc_add(arena, &report, "policies", policies);
    doc_add(arena, &report, "findings", findings);
    if (survey)
        doc_add(arena, &report, "cluster", survey_doc(arena, survey));
    json_write_indented(&json, &report);
    puts(buffer_text(&json));
    buffer_deinit(&json);
}

static bool look_at_cluster(struct invocation *call, const struct scheduler_conf *conf,
                            struct survey *survey, struct error *error)
{
    const struct conf_check_options *options = call->options;
    struct survey_request request = {
        .connection = {.path = options->kubeconfig, .context = options->context},
        .version = TEPHRA_VERSION,
        .settings = settings_default(),
        .conf = &conf->record,
    };

    if (options->scheduler_names.count)
        request.settings.scheduler_names = options->scheduler_names;
    return survey_cluster(call->arena, &request, survey, error);
}

static bool conf_check_run(struct invocation *call, struct error *error)
{
    const struct conf_check_options *options = call->options;
    const char *path = call->operands.items[0];
    bool live = options->kubeconfig || options->context;
    struct survey survey = {0};
    struct scheduler_conf conf;
    bool read = scheduler_conf_read(&conf, path, options->policies, error);

    read = read && (!live || look_at_cluster(call, &conf, &survey, error));
    if (read && call->output == OUTPUT_JSON) {
        print_json(call->arena, &conf, live ? &survey : NULL);
    } else if (read) {
        print_text(file_label(path), &conf);
        if (live)
            print_survey(&survey);
    }
    call->answer_is_no = read && (!is_clean(&conf) || survey.concerns.count);
    scheduler_conf_deinit(&conf);
    return read;
}

static const struct flag conf_check_flags[] = {
    {"policies", FLAG_BOOLEAN(struct conf_check_options, policies),
     .help = "Check the files beside the conf too, as queue policies"},
    {"kubeconfig", FLAG_TEXT(struct conf_check_options, kubeconfig), .value_name = "FILE",
     .help = "Also list what in this cluster tephra would not honour"},
    {"context", FLAG_TEXT(struct conf_check_options, context), .value_name = "NAME",
     .help = "The same, in this context of the kubeconfig"},
    {"scheduler-name", FLAG_REPEATED(struct conf_check_options, scheduler_names),
     .value_name = "NAME", .help = "Whose pods to look at there, if not volcano's"},
};

static const struct flag_table table = FLAG_TABLE("Flags", conf_check_flags);

const struct command conf_check_command = {
    .name = "conf check",
    .summary = "Check a scheduler conf and its queue policies",
    .description =
        "PATH is a conf, a folder with " SCHEDULER_CONF_NAME " and policies beside it, a file "
        "of manifests with their ConfigMap, or - for standard input.\n"
        "Exits with 1 if the conf is invalid or has a setting that would be ignored, such as a "
        "misspelt one, and with 2 if it cannot be read. Advice alone leaves 0.\n"
        "With --kubeconfig it also reads the cluster, writing nothing, and exits with 1 if an "
        "object there would not be honoured.",
    .examples = {{"Check a file", "tephra conf check volcano-scheduler.conf"},
                 {"Check the conf that a cluster has now",
                  "kubectl get cm -n volcano-system volcano-scheduler-configmap -o yaml | "
                  "tephra conf check -"}},
    .operands = "PATH",
    .minimum_operands = 1,
    .maximum_operands = 1,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct conf_check_options),
    .run = conf_check_run,
};
