#include "core/model/pattern.h"

#include "core/base/buffer.h"
#include "core/base/text.h"

/* RE2's own limit on repeats. libc expands each, so nested ones multiply. */
enum {
    LENGTH_LIMIT = 1024,
    EXPANSION_LIMIT = 1000,
};

/* The inside of a bracket expression, or NULL. Capitals are the complements. */
static const char *class_of(char letter)
{
    if (letter == 'd' || letter == 'D')
        return "0-9";
    if (letter == 'w' || letter == 'W')
        return "0-9A-Za-z_";
    return letter == 's' || letter == 'S' ? "[:space:]" : NULL;
}

static bool is_letter_or_digit(char character)
{
    return text_is_digit(character) || ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
}

/* Each returns where its part ends, or NULL if it cannot be translated. */

static const char *translate_escape(struct buffer *out, const char *at)
{
    if (class_of(at[1]))
        buffer_printf(out, "[%s%s]", at[1] < 'a' ? "^" : "", class_of(at[1]));
    else if (at[1] == 'A' || at[1] == 'z')
        buffer_append_text(out, at[1] == 'A' ? "^" : "$");
    else if (!at[1] || (is_letter_or_digit(at[1]) && at[1] != 'b' && at[1] != 'B'))
        return NULL;
    else
        buffer_printf(out, "%s%c", strchr("<>`'", at[1]) ? "" : "\\", at[1]);
    return at + 2;
}

static const char *translate_brackets(struct buffer *out, const char *at)
{
    bool has_dash = false;

    buffer_append(out, at, at[1] == '^' ? 2 : 1);
    for (at += at[1] == '^' ? 2 : 1; *at != ']'; at++) {
        const char *class_end = text_starts_with(at, "[:") ? strstr(at, ":]") : NULL;

        if (!*at || (*at == '\\' && !*++at))
            return NULL;
        if (class_end) {
            buffer_append(out, at, (size_t)(class_end + 2 - at));
            at = class_end + 1;
        } else if (at[-1] != '\\' || *at == '.' || *at == '_') {
            buffer_append(out, at, 1);
        } else if (*at >= 'a' && class_of(*at)) {
            buffer_append_text(out, class_of(*at));
        } else if (*at == '-') {
            has_dash = true; /* POSIX wants it last. */
        } else {
            return NULL;
        }
    }
    buffer_append_text(out, has_dash ? "-]" : "]");
    return at + 1;
}

static const char *translate_group(struct buffer *out, const char *at)
{
    buffer_append_text(out, "(");
    if (at[1] != '?')
        return at + 1;
    if (at[2] == ':')
        return at + 3;

    const char *end = at[2] == '<' || text_starts_with(at + 2, "P<") ? strchr(at, '>') : NULL;
    return end ? end + 1 : NULL;
}

/* Whether a match is greedy makes no difference to whether there is one. */
static const char *translate_repeat(struct buffer *out, const char *at, int64_t *expansion)
{
    size_t length = *at == '{' ? strspn(at, "{0123456789,") + 1 : 1;
    int64_t most = 0;

    if (*at == '{' && (at[length - 1] != '}' || !text_is_digit(at[1]) || length > 12))
        return NULL;
    for (size_t i = 1; i + 1 < length; i++)
        most = text_is_digit(at[i]) ? most * 10 + (at[i] - '0') : (at[i + 1] == '}' ? most : 0);
    if (at[-1] == ')' || most > EXPANSION_LIMIT)
        *expansion *= MAXIMUM(most, 2);
    buffer_append(out, at, length);
    at += length + (at[length] == '?');
    return *expansion > EXPANSION_LIMIT || (*at && strchr("*+?{", *at)) ? NULL : at;
}

static bool translate(struct buffer *out, const char *text)
{
    const char *at = text;
    int64_t expansion = 1;

    while (at && *at) {
        if (*at == '\\')
            at = translate_escape(out, at);
        else if (*at == '[')
            at = translate_brackets(out, at);
        else if (*at == '(')
            at = translate_group(out, at);
        else if (strchr("*+?{", *at))
            at = at == text ? NULL : translate_repeat(out, at, &expansion);
        else
            buffer_append(out, at++, 1);
    }
    return at;
}

static void find_prefix(struct pattern *pattern, const char *text)
{
    const char *start = text + (*text == '^');
    size_t length = strchr(text, '|') ? 0 : strcspn(start, "\\[](){}.*+?^$");

    if (length && start[length] && strchr("*?{", start[length]))
        length--;
    length = MINIMUM(length, sizeof(pattern->prefix) - 1);
    memcpy(pattern->prefix, start, length);
    pattern->prefix[length] = '\0';
}

bool pattern_init(struct pattern *pattern, const char *text)
{
    bool ignores_case = text_starts_with(text, "(?i)");
    struct buffer posix = {0};

    find_prefix(pattern, text);

    bool valid = *text && strlen(text) <= LENGTH_LIMIT &&
                 translate(&posix, text + (ignores_case ? 4 : 0)) &&
                 !regcomp(&pattern->compiled, buffer_text(&posix),
                          REG_EXTENDED | REG_NOSUB | (ignores_case ? REG_ICASE : 0));
    buffer_deinit(&posix);
    return valid;
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    return strstr(name, pattern->prefix) && !regexec(&pattern->compiled, name, 0, NULL, 0);
}

void pattern_deinit(struct pattern *pattern)
{
    regfree(&pattern->compiled);
}
