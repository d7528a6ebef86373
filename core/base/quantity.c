#include "core/base/quantity.h"

#include "core/base/digits.h"
#include "core/base/text.h"

#define E18 ((int128)1000000000000000000)
#define MILLI_LIMIT (E18 * 100000)
/* Digits beyond this many only decide the rounding. */
#define MANTISSA_LIMIT (E18 * 100)

static const char DECIMAL_SUFFIXES[] = "num kMGTPE"; /* 10^-9 to 10^18, in steps of 10^3. */
static const char BINARY_SUFFIXES[] = "KMGTPE";

/* mantissa * 10^exponent, and a little more if `inexact`. */
struct decimal {
    int128 mantissa;
    int64_t exponent;
    bool inexact;
    bool has_digits;
};

static const char *read_digits(const char *text, struct decimal *number)
{
    for (bool fraction = false;; text++) {
        if (*text == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (!text_is_digit(*text))
            return text;
        number->has_digits = true;
        if (number->mantissa < MANTISSA_LIMIT / 10) {
            number->mantissa = number->mantissa * 10 + (*text - '0');
            number->exponent -= fraction;
        } else {
            number->exponent += !fraction;
            number->inexact |= *text != '0';
        }
    }
}

static bool apply_suffix(const char *suffix, struct decimal *number, bool *binary)
{
    const char *found;
    int64_t exponent;

    if (!suffix[0])
        return true;
    if (!suffix[1] && suffix[0] != ' ' && (found = strchr(DECIMAL_SUFFIXES, suffix[0]))) {
        number->exponent += 3 * (found - DECIMAL_SUFFIXES) - 9;
        return true;
    }
    if (text_equal(suffix + 1, "i") && (found = strchr(BINARY_SUFFIXES, suffix[0]))) {
        number->mantissa <<= 10 * (found - BINARY_SUFFIXES + 1);
        *binary = true;
        return number->has_digits || (suffix[0] != 'P' && suffix[0] != 'E');
    }
    if ((suffix[0] != 'e' && suffix[0] != 'E') || !text_to_integer(suffix + 1, &exponent))
        return false;
    number->exponent += MAXIMUM(MINIMUM(exponent, INT32_MAX), INT32_MIN);
    return true;
}

static int128 to_milli(struct decimal number)
{
    int64_t exponent = number.exponent + 3;

    for (; exponent > 0 && number.mantissa && number.mantissa < MILLI_LIMIT; exponent--)
        number.mantissa *= 10;
    for (; exponent < 0 && number.mantissa; exponent++) {
        number.inexact |= number.mantissa % 10 != 0;
        number.mantissa /= 10;
    }
    return MINIMUM(number.mantissa + number.inexact, MILLI_LIMIT);
}

static bool is_space(char character)
{
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

static const char *skip_space(const char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

bool quantity_parse(const char *text, struct quantity *quantity)
{
    struct decimal number = {0};
    bool binary = false;
    char suffix[24];

    text = skip_space(text);
    if (!*text)
        return false;

    bool negative = *text == '-';
    text = read_digits(text + (negative || *text == '+'), &number);

    size_t length = 0;
    while (text[length] && !is_space(text[length]))
        length++;
    if (length >= sizeof(suffix) || *skip_space(text + length))
        return false;
    memcpy(suffix, text, length);
    suffix[length] = '\0';
    if (!apply_suffix(suffix, &number, &binary))
        return false;

    int128 milli = to_milli(number);
    if (binary)
        milli = MINIMUM(milli, (int128)INT64_MAX * 1000);
    quantity->milli = negative ? -milli : milli;
    return true;
}

int64_t saturate(int128 value)
{
    return (int64_t)MAXIMUM(MINIMUM(value, INT64_MAX), -INT64_MAX);
}

int64_t quantity_milli(struct quantity quantity)
{
    return saturate(quantity.milli);
}

int64_t quantity_units(struct quantity quantity)
{
    return saturate((quantity.milli + (quantity.milli < 0 ? -999 : 999)) / 1000);
}

struct quantity_text quantity_format(struct quantity quantity, bool binary)
{
    struct quantity_text result;
    int128 value = quantity.milli;
    char suffix[3] = "m";

    if (value % 1000 == 0) {
        value /= 1000;
        binary = binary && (value >= 1024 || value <= -1024);

        int step = binary ? 1024 : 1000;
        const char *next = binary ? BINARY_SUFFIXES : strchr(DECIMAL_SUFFIXES, 'k');
        for (suffix[0] = '\0'; value && value % step == 0 && *next; value /= step) {
            suffix[0] = *next++;
            suffix[1] = binary ? 'i' : '\0';
        }
    }
    _Static_assert(sizeof(result.text) >= DIGITS_LIMIT + sizeof(suffix), "room for any amount");
    memcpy(digits_put(result.text, saturate(value)), suffix, sizeof(suffix));
    return result;
}
