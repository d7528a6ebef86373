#include "core/cel/semver.h"

#include "core/base/text.h"

#define DIGITS "0123456789"
#define IDENTIFIER DIGITS "-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Each reader returns the text that follows, or NULL. */
static const char *read_number(const char *text, uint64_t *number)
{
    if (!text_is_digit(text[0]) || (text[0] == '0' && text_is_digit(text[1])))
        return NULL;
    for (*number = 0; text_is_digit(*text); text++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *text - '0', number))
            return NULL;
    return text;
}

static const char *read_identifiers(const char *text, bool checks_numbers)
{
    for (;; text++) {
        size_t size = strspn(text, IDENTIFIER);
        uint64_t number;

        if (!size ||
            (checks_numbers && strspn(text, DIGITS) == size && !read_number(text, &number)))
            return NULL;
        text += size;
        if (*text != '.')
            return text;
    }
}

bool semver_parse(const char *text, struct semver *version)
{
    *version = (struct semver){.prerelease = ""};
    for (size_t i = 0; i < COUNT_OF(version->numbers); i++)
        if ((i && *text++ != '.') || !(text = read_number(text, &version->numbers[i])))
            return false;
    if (*text == '-') {
        version->prerelease = text + 1;
        if (!(text = read_identifiers(text + 1, true)))
            return false;
        version->prerelease_size = (size_t)(text - version->prerelease);
    }
    if (*text == '+')
        text = read_identifiers(text + 1, false);
    return text && !*text;
}

const char *semver_normalize(struct arena *arena, const char *text)
{
    const char *parts[] = {"0", "0", "0"};

    text += *text == 'v';
    for (size_t i = 0; text; i++) {
        const char *dot = i + 1 < COUNT_OF(parts) ? strchr(text, '.') : NULL;

        while (text[0] == '0' && text_is_digit(text[1]))
            text++;
        parts[i] = dot ? arena_copy_span(arena, text, (size_t)(dot - text)) : text;
        if (i + 1 < COUNT_OF(parts) && strpbrk(parts[i], "+-"))
            return "";
        text = dot ? dot + 1 : NULL;
    }
    return arena_printf(arena, "%s.%s.%s", parts[0], parts[1], parts[2]);
}

/* Numbers come before words, and have no leading zeros, so the shorter is the smaller. */
static int compare_identifiers(const char *left, size_t left_size, const char *right,
                               size_t right_size)
{
    bool left_is_number = strspn(left, DIGITS) == left_size;
    bool right_is_number = strspn(right, DIGITS) == right_size;

    if (left_is_number != right_is_number)
        return left_is_number ? -1 : 1;

    int order = memcmp(left, right, MINIMUM(left_size, right_size));
    if (!order || (left_is_number && left_size != right_size))
        return COMPARE(left_size, right_size);
    return COMPARE(order, 0);
}

static int compare_prereleases(const char *left, const char *right)
{
    for (;; left++, right++) {
        size_t left_size = strcspn(left, ".+");
        size_t right_size = strcspn(right, ".+");
        int order = compare_identifiers(left, left_size, right, right_size);

        if (order)
            return order;
        left += left_size;
        right += right_size;
        if (*left != '.' || *right != '.')
            return COMPARE(*left == '.', *right == '.');
    }
}

int semver_compare(const struct semver *left, const struct semver *right)
{
    for (size_t i = 0; i < COUNT_OF(left->numbers); i++)
        if (left->numbers[i] != right->numbers[i])
            return COMPARE(left->numbers[i], right->numbers[i]);
    if (!left->prerelease_size || !right->prerelease_size)
        return COMPARE(!left->prerelease_size, !right->prerelease_size);
    return compare_prereleases(left->prerelease, right->prerelease);
}
