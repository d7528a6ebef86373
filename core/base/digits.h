/* digits.h - decimal numbers for texts that are made for every event, where snprintf() would cost
 * ten times as much. Each function returns the end of what it wrote, and adds no NUL. */
#ifndef TEPHRA_CORE_BASE_DIGITS_H
#define TEPHRA_CORE_BASE_DIGITS_H

#include <stdint.h>

#define DIGITS_LIMIT 20 /* Of an int64_t, with its sign. */

/* The last `width` digits, with leading zeros. */
static inline char *digits_put_padded(char *out, uint64_t value, int width)
{
    for (int i = width; i-- > 0; value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + width;
}

static inline char *digits_put(char *out, int64_t value)
{
    const uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int width = 1;

    if (value < 0)
        *out++ = '-';
    for (uint64_t rest = size; rest >= 10; rest /= 10)
        width++;
    return digits_put_padded(out, size, width);
}

#endif
