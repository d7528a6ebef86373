/* capture.h - what a test prints, as text. One capture runs at a time. */
#ifndef TEPHRA_TESTS_SUPPORT_CAPTURE_H
#define TEPHRA_TESTS_SUPPORT_CAPTURE_H

#include <stdio.h>

/* `stream` is stdout or stderr. */
void capture_begin(FILE *stream);
/* The text lasts until the next capture ends. */
const char *capture_end(void);

#endif
