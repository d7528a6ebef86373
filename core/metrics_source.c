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
};

struct metrics_source metrics_source_read(const struct doc *conf)
{
    const struct doc *metrics = doc_get(conf, "metrics");
    int64_t interval_ms = argument_duration_ms(metrics, "interval", 0);
    struct metrics_source source = {
        .address = doc_text(doc_get(metrics, "address")),
        .interval_ms = interval_ms > 0 ? interval_ms : DEFAULT_INTERVAL_MS,
        .insecure = doc_boolean(doc_get(metrics, INSECURE), false) ||
                    text_equal(doc_text(doc_get(metrics, INSECURE)), "true"),
    };

    for (enum metrics_type type = 0; type < COUNT_OF(TYPE_NAMES); type++)
        if (text_equal(doc_text(doc_get(metrics, "type")), TYPE_NAMES[type]))
            source.type = type;
    return source;
}

static void refuse_type(struct checker *checker, const struct doc *type)
{
    const struct text_list known = {
        (const char *[]){TYPE_NAMES[METRICS_PROMETHEUS], TYPE_NAMES[METRICS_ADAPTOR]}, 2, 2};

    if (text_equal(doc_text(type), "elasticsearch"))
        checker_report(checker, SEVERITY_ERROR, type,
                       "tephra does not implement metrics type \"elasticsearch\"");
    else if (!doc_is(type, DOC_STRING))
        checker_report(checker, SEVERITY_ERROR, type, "the metrics type must be a string");
    else if (*doc_text(type))
        checker_report_unknown(checker, SEVERITY_ERROR, type, "metrics type", doc_text(type),
                               &known);
}

void metrics_source_check(struct checker *checker, const struct doc *conf)
{
    static const struct argument keys[] = {
        {"type", ARGUMENT_OTHER},           {"address", ARGUMENT_OTHER},
        {INSECURE, ARGUMENT_BOOLEAN},       {"interval", ARGUMENT_DURATION},
        {"elasticsearch.", ARGUMENT_OTHER}, {0},
    };
    const struct doc *metrics = doc_get(conf, "metrics");
    const struct doc *type = doc_get(metrics, "type");
    struct metrics_source source = metrics_source_read(conf);

    checker_check_arguments(checker, metrics, keys);
    if (type && source.type == METRICS_NONE)
        refuse_type(checker, type);
    if (source.type == METRICS_PROMETHEUS && !text_starts_with(source.address, "http://") &&
        !text_starts_with(source.address, "https://"))
        checker_report(checker, SEVERITY_ERROR,
                       *source.address ? doc_get(metrics, "address") : type,
                       "metrics type \"prometheus\" needs an address that begins with http:// or "
                       "https://");
}
