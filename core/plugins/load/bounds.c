#include "core/plugins/load/bounds.h"

#include "core/base/text.h"

static bool has_type(const struct doc *value, const struct bound *bound)
{
    return doc_is(value, DOC_INTEGER) || (bound->type == ARGUMENT_REAL && doc_is(value, DOC_REAL));
}

static bool is_within(const struct doc *value, const struct bound *bound)
{
    return doc_real(value, 0) >= bound->least && doc_real(value, 0) <= bound->most;
}

double bound_read(const struct doc *map, const struct bound *bound)
{
    const struct doc *value = doc_get(map, bound->name);

    return has_type(value, bound) && is_within(value, bound) ? doc_real(value, 0)
                                                             : bound->otherwise;
}

void bound_check(struct checker *checker, const struct doc *map, const struct bound *bound)
{
    const struct doc *value = doc_get(map, bound->name);

    if (!value || bound->type == ARGUMENT_OTHER)
        return;
    if (!has_type(value, bound))
        checker_report(checker, SEVERITY_ERROR, value, "\"%s\" must be %s", bound->name,
                       bound->type == ARGUMENT_REAL ? "a number" : "an integer");
    else if (!is_within(value, bound))
        checker_report(checker, SEVERITY_IGNORED, value,
                       "\"%s\" must be from %d to %d, so its default applies", bound->name,
                       (int)bound->least, (int)bound->most);
}

void bounds_check(struct checker *checker, const struct doc *parent, const char *name,
                  const struct bound *table)
{
    const struct doc *map = doc_get(parent, name);
    struct text_list known = {0};

    if (map && !doc_is(map, DOC_MAP))
        checker_report(checker, SEVERITY_ERROR, map, "\"%s\" must be a map", name);
    for (; table->name; table++) {
        ARENA_PUSH(checker->arena, &known, table->name);
        bound_check(checker, map, table);
    }
    DOC_EACH_MEMBER (member, map)
        if (!text_list_has(&known, member->key))
            checker_report_unknown(checker, SEVERITY_IGNORED, &member->value, "key", member->key,
                                   &known);
}
