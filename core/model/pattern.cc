/* pattern.cc - the one file in C++, since RE2 has no C interface. */
#include "core/model/pattern.h"

#include <re2/re2.h>

struct pattern {
    RE2 compiled;
};

/* Go also writes a named group as (?<name>...), which Debian 12's RE2 knows only as (?P<name>...).
 * Escapes, quoted text and brackets are matched too, so that they are stepped over. */
static std::string with_old_group_syntax(const char *text)
{
    static const RE2 part(R"((?s)(\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]])*\]|\(\?<|.))");
    re2::StringPiece rest(text);
    std::string result;

    for (std::string found; RE2::Consume(&rest, part, &found);)
        result += found == "(?<" ? "(?P<" : found;
    return result.append(rest.data(), rest.size());
}

struct pattern *pattern_create(const char *text, int64_t limit_bytes)
{
    RE2::Options options(RE2::Quiet);

    options.set_never_capture(true);
    options.set_max_mem(limit_bytes);

    pattern *created = new pattern{{with_old_group_syntax(text), options}};
    if (created->compiled.ok())
        return created;
    delete created;
    return nullptr;
}

uint32_t pattern_size(const struct pattern *pattern)
{
    return static_cast<uint32_t>(pattern->compiled.ProgramSize());
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    return RE2::PartialMatch(name, pattern->compiled);
}

void pattern_destroy(struct pattern *pattern)
{
    delete pattern;
}
