#include "conf/yaml_scalar.h"

#include <errno.h>
#include <math.h>

#include "core/base/text.h"

#define DIGITS "0123456789"

/* Each counts in lower case, with a capital, and in upper case. */
static const struct word {
    const char *spellings[3];
    struct doc value;
} WORDS[] = {
    {{"", "~", "~"}, {.type = DOC_NULL}},
    {{"null", "Null", "NULL"}, {.type = DOC_NULL}},
    {{"true", "True", "TRUE"}, {.type = DOC_BOOLEAN, .boolean = true}},
    {{"yes", "Yes", "YES"}, {.type = DOC_BOOLEAN, .boolean = true}},
    {{"y", "Y", "Y"}, {.type = DOC_BOOLEAN, .boolean = true}},
    {{"on", "On", "ON"}, {.type = DOC_BOOLEAN, .boolean = true}},
    {{"false", "False", "FALSE"}, {.type = DOC_BOOLEAN}},
    {{"no", "No", "NO"}, {.type = DOC_BOOLEAN}},
    {{"n", "N", "N"}, {.type = DOC_BOOLEAN}},
    {{"off", "Off", "OFF"}, {.type = DOC_BOOLEAN}},
    {{".nan", ".NaN", ".NAN"}, {.type = DOC_REAL, .real = NAN}},
    {{".inf", ".Inf", ".INF"}, {.type = DOC_REAL, .real = INFINITY}},
    {{"+.inf", "+.Inf", "+.INF"}, {.type = DOC_REAL, .real = INFINITY}},
    {{"-.inf", "-.Inf", "-.INF"}, {.type = DOC_REAL, .real = -INFINITY}},
};

static bool resolve_word(const char *text, struct doc *value)
{
    if (strnlen(text, sizeof("false")) == sizeof("false") || !strchr("~nNtTyYoOfF.+-", text[0]))
        return false;
    for (const struct word *word = WORDS; word < WORDS + COUNT_OF(WORDS); word++)
        for (size_t i = 0; i < COUNT_OF(word->spellings); i++)
            if (word->spellings[i][0] == text[0] && text_equal(word->spellings[i], text)) {
                *value = word->value;
                return true;
            }
    return false;
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

static bool resolve_integer(const char *text, struct doc *value)
{
    const char *digits = skip_sign(text);
    int base = digits[0] == '0' ? 8 : 10;

    if (digits[0] == '0' && digits[1] && strchr("xXoObB", digits[1])) {
        base = strchr("xX", digits[1]) ? 16 : strchr("oO", digits[1]) ? 8 : 2;
        digits += 2;
    }
    if (!*digits || digits[strspn(digits, base == 16 ? DIGITS "abcdefABCDEF" : DIGITS)])
        return false;

    char *end;
    errno = 0;
    int128 magnitude = strtoull(digits, &end, base);
    if (errno || *end)
        return false;

    int128 integer = *text == '-' ? -magnitude : magnitude;
    *value = saturate(integer) == integer ? doc_of_integer((int64_t)integer)
                                          : doc_of_real((double)integer);
    return true;
}

static bool resolve_real(const char *text, struct doc *value)
{
    char *end;

    /* Of strtod's forms, this leaves the decimal ones. */
    if (text[strspn(text, DIGITS "+-.eE")])
        return false;
    *value = doc_of_real(strtod(text, &end));
    return end > text && !*end && isfinite(value->real);
}

static bool resolve_number(const char *text, struct doc *value)
{
    if (!strchr(DIGITS "+-.", text[0]) || text_starts_with(text, "._"))
        return false;

    char *bare = memory_copy_text(text);
    char *end = bare;
    for (const char *at = text; *at; at++)
        if (*at != '_')
            *end++ = *at;
    *end = '\0';

    bool resolved = resolve_integer(bare, value) || resolve_real(bare, value);
    free(bare);
    return resolved;
}

bool yaml_scalar_resolve(const char *text, struct doc *value)
{
    return resolve_word(text, value) || resolve_number(text, value);
}
