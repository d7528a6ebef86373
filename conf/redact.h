/* redact.h - keeps a scheduler conf's passwords out of what is recorded or shown. */
#ifndef TEPHRA_CONF_REDACT_H
#define TEPHRA_CONF_REDACT_H

#include "core/base/doc.h"

#define REDACTED "xxxxx"

/* Puts REDACTED for the value of any key that ends in "password", and for the user and password
 * of any URL. Returns whether it changed anything. */
bool redact_conf(struct arena *arena, struct doc *conf);
/* Whether text might hold one that its document does not show: in a comment, or under a key that
 * a later one overrides. */
bool redact_suspects(const char *text);

#endif
