/* pattern.h - RE2 patterns over node names, unanchored, on top of libc's regular expressions. */
#ifndef TEPHRA_CORE_MODEL_PATTERN_H
#define TEPHRA_CORE_MODEL_PATTERN_H

#include <regex.h>
#include <stdbool.h>

struct pattern {
    regex_t compiled;
    char prefix[64]; /* Text that every match begins with: it rules most names out cheaply. */
};

/* False if the text is empty, is invalid, or uses a feature that has no POSIX counterpart. */
bool pattern_init(struct pattern *pattern, const char *text);
bool pattern_matches(const struct pattern *pattern, const char *name);
void pattern_deinit(struct pattern *pattern);

#endif
