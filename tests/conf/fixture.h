/* fixture.h - short ways to give the readers text and files, and to look at what they make. */
#ifndef TEPHRA_TESTS_CONF_FIXTURE_H
#define TEPHRA_TESTS_CONF_FIXTURE_H

#include <string.h>

#include "core/base/doc.h"
#include "tests/support/suite.h"

#define CHECK_HAS(text, part) ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

/* Lasts as long as the test, like every text returned below. */
extern struct arena fixture_arena;

struct bytes bytes_of(const char *text);
const char *json_of(const struct doc *doc);
const char *repeated(const char *text, size_t count);

/* Writes a file below the working folder, which the first call makes a new, temporary one. */
void given_bytes(const char *path, struct bytes contents);
void given_file(const char *path, const char *text);

#endif
