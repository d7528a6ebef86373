#include "core/metrics_source.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/cycle/arguments.h"

#define DEFAULT_INTERVAL_MS (30 * SECOND_MS)
#define INSECURE "tls.insecureSkipVerify"

static const char *const TYPE_NAMES[] = {
    [METRICS_NONE] = "",
    [METRICS_PROMETHEUS] = "prometheus",
    [METRICS_ADAPTOR] = "prometheus_adaptor",
    [METRICS_ELASTICSEARCH] = "elasticsearch",
};

static const char *text_or(const struct doc *metrics, const char *key, const char *otherwise)
{
    return *doc_text(doc_get(metrics, key)) ? doc_text(doc_get(metrics, key)) : otherwise;
}

struct metrics_source metrics_source_read(const struct doc *conf)
{
    const struct doc *metrics = doc_get(conf, "metrics");
    int64_t interval_ms = argument_duration_ms(metrics, "interval", 0);
    struct metrics_source source = {
        .address = doc_text(doc_get(metrics, "address")),
        .interval_ms = interval_ms > 0 ? interval_ms : DEFAULT_INTERVAL_MS,
        .insecure = doc_boolean(doc_get(metrics, INSECURE), false) ||
                    text_equal(doc_text(doc_get(metrics, INSECURE)), "true"),
        .index = text_or(metrics, "elasticsearch.index", "metricbeat-*"),
        .host_field = text_or(metrics, "elasticsearch.hostnameFieldName", "host.hostname"),
        .username = text_or(metrics, "elasticsearch.username", ""),
        .password = text_or(metrics, "elasticsearch.password", ""),
    };

    for (enum metrics_type type = 0; type < COUNT_OF(TYPE_NAMES); type++)
        if (text_equal(doc_text(doc_get(metrics, "type")), TYPE_NAMES[type]))
            source.type = type;
    return source;
}

static void refuse_type(struct checker *checker, const struct doc *type)
{
    struct text_list known = {0};

    for (size_t i = METRICS_NONE + 1; i < COUNT_OF(TYPE_NAMES); i++)
        ARENA_PUSH(checker->arena, &known, TYPE_NAMES[i]);
    if (!doc_is(type, DOC_STRING))
        checker_report(checker, SEVERITY_ERROR, type, "the metrics type must be a string");
    else if (*type->text)
        checker_report_unknown(checker, SEVERITY_ERROR, type, "metrics type", type->text, &known);
}

static bool lacks_address(const struct metrics_source *source)
{
    return (source->type == METRICS_PROMETHEUS || source->type == METRICS_ELASTICSEARCH) &&
           !text_starts_with(source->address, "http://") &&
           !text_starts_with(source->address, "https://");
}

void metrics_source_check(struct checker *checker, const struct doc *conf)
{
    static const struct argument keys[] = {
        {"type", ARGUMENT_OTHER},
        {"address", ARGUMENT_OTHER},
        {"interval", ARGUMENT_DURATION},
        {INSECURE, ARGUMENT_BOOLEAN},
        {"elasticsearch.index", ARGUMENT_TEXT},
        {"elasticsearch.hostnameFieldName", ARGUMENT_TEXT},
        {"elasticsearch.username", ARGUMENT_TEXT},
        {"elasticsearch.password", ARGUMENT_TEXT},
        {0},
    };
    const struct doc *metrics = doc_get(conf, "metrics");
    const struct doc *type = doc_get(metrics, "type");
    struct metrics_source source = metrics_source_read(conf);

    checker_check_arguments(checker, metrics, keys);
    if (type && source.type == METRICS_NONE)
        refuse_type(checker, type);
    if (lacks_address(&source))
        checker_report(checker, SEVERITY_ERROR,
                       *source.address ? doc_get(metrics, "address") : type,
                       "metrics type \"%s\" needs an address that begins with http:// or https://",
                       TYPE_NAMES[source.type]);
}
