/* pattern.h - regular expressions that search anywhere in a name, through RE2.
 *
 * RE2 has the syntax of Go's regexp, which Volcano uses, and matches in linear time. */
#ifndef TEPHRA_CORE_MODEL_PATTERN_H
#define TEPHRA_CORE_MODEL_PATTERN_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pattern;

/* NULL if the text is invalid, or needs more memory than that. Compiling takes time in proportion.
 */
struct pattern *pattern_create(const char *text, int64_t limit_bytes);
/* The number of its instructions: the most that one byte of a name can cost. */
uint32_t pattern_size(const struct pattern *pattern);
bool pattern_matches(const struct pattern *pattern, const char *name);
/* Accepts NULL. */
void pattern_destroy(struct pattern *pattern);

#ifdef __cplusplus
}
#endif

#endif
