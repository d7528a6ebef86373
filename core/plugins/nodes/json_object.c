#include "core/plugins/nodes/json_object.h"

#include "core/base/text.h"

struct scanner {
    struct arena *arena;
    const char *at;
};

static bool accept_word(struct scanner *scanner, const char *word)
{
    scanner->at += strspn(scanner->at, " \t\r\n");
    if (!text_starts_with(scanner->at, word))
        return false;
    scanner->at += strlen(word);
    return true;
}

/* No resource or node group has a name beyond ASCII, so all such escapes can be alike. */
static bool read_code_point(const char **at, char *character)
{
    static const char digits[] = "0123456789abcdef";
    unsigned code = 0;

    for (int i = 0; i < 4; i++, (*at)++) {
        const char *digit = **at >= '0' ? strchr(digits, **at | 0x20) : NULL;

        if (!digit)
            return false;
        code = code << 4 | (unsigned)(digit - digits);
    }
    *character = (char)(code && code < 0x80 ? code : '?');
    return true;
}

static bool read_escape(const char **at, char *character)
{
    static const char written[] = "\"\\/bfnrt";
    static const char meant[] = "\"\\/\b\f\n\r\t";
    char letter = *(*at)++;
    const char *found = letter ? strchr(written, letter) : NULL;

    if (found)
        *character = meant[found - written];
    return found || (letter == 'u' && read_code_point(at, character));
}

/* After the opening quote. */
static bool read_string(struct scanner *scanner, const char **text)
{
    size_t length = 0;

    while (scanner->at[length] && scanner->at[length] != '"')
        length += scanner->at[length] == '\\' && scanner->at[length + 1] ? 2 : 1;

    char *out = arena_allocate(scanner->arena, length + 1, 1);
    for (*text = out; *scanner->at != '"'; out++) {
        *out = *scanner->at++;
        if ((unsigned char)*out < ' ' || (*out == '\\' && !read_escape(&scanner->at, out)))
            return false;
    }
    scanner->at++;
    return true;
}

static bool skip_digits(const char **at)
{
    size_t count = strspn(*at, "0123456789");

    *at += count;
    return count > 0;
}

static bool read_number(struct scanner *scanner, struct doc *value)
{
    const char *at = scanner->at + (*scanner->at == '-');
    int64_t integer;

    if (*at == '0')
        at++;
    else if (!skip_digits(&at))
        return false;
    if (*at == '.') {
        at++;
        if (!skip_digits(&at))
            return false;
    }
    if (*at == 'e' || *at == 'E') {
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        if (!skip_digits(&at))
            return false;
    }

    const char *text = arena_copy_span(scanner->arena, scanner->at, (size_t)(at - scanner->at));
    *value = text_to_integer(text, &integer) ? doc_of_integer(integer) : doc_of_text(text);
    scanner->at = at;
    return true;
}

static bool read_value(struct scanner *scanner, unsigned depth, struct doc *value);

/* After the opening brace. */
static bool read_members(struct scanner *scanner, unsigned depth, struct doc *object)
{
    *object = DOC_EMPTY_MAP;
    if (accept_word(scanner, "}"))
        return true;
    do {
        const char *key;
        struct doc value;

        if (!accept_word(scanner, "\"") || !read_string(scanner, &key) ||
            !accept_word(scanner, ":") || !read_value(scanner, depth - 1, &value))
            return false;
        doc_put(scanner->arena, object, key, value);
    } while (accept_word(scanner, ","));
    return accept_word(scanner, "}");
}

static bool read_value(struct scanner *scanner, unsigned depth, struct doc *value)
{
    const char *text;

    *value = (struct doc){0};
    if (accept_word(scanner, "null"))
        return true;
    if (accept_word(scanner, "{"))
        return depth > 0 && read_members(scanner, depth, value);
    if (!accept_word(scanner, "\""))
        return read_number(scanner, value);
    if (!read_string(scanner, &text))
        return false;
    *value = doc_of_text(text);
    return true;
}

bool json_object_read(struct arena *arena, const char *text, unsigned depth, struct doc *object)
{
    struct scanner scanner = {arena, text};

    return read_value(&scanner, depth, object) && accept_word(&scanner, "") && !*scanner.at &&
           (object->type == DOC_MAP || object->type == DOC_NULL);
}
