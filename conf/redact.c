#include "conf/redact.h"

#include <strings.h>

#include "core/base/text.h"

#define PASSWORD "password"
#define SCHEME_END "://"

struct redaction {
    struct arena *arena;
    bool changed;
};

/* Where the user and password that start `url` end, or NULL. People leave / ? and # unescaped in
 * passwords, so a colon that starts no port extends the search past them. */
static const char *userinfo_end(const char *url)
{
    size_t length = strcspn(url, "/?#");
    const char *colon = url[0] == '[' ? NULL : memchr(url, ':', length);

    if (colon && colon + 1 + strspn(colon + 1, "0123456789") != url + length)
        length = strlen(url);
    return memrchr(url, '@', length);
}

static const char *without_userinfo(struct arena *arena, const char *text)
{
    struct buffer clean = {0};
    const char *rest = text;
    const char *last = strrchr(text, '@');

    for (const char *url = text; last && (url = strstr(url, SCHEME_END)) && url < last;) {
        url += strlen(SCHEME_END);

        const char *end = userinfo_end(url);
        if (end) {
            buffer_append(&clean, rest, (size_t)(url - rest));
            buffer_append_text(&clean, REDACTED);
            url = rest = end;
        }
    }
    if (rest != text)
        text = arena_printf(arena, "%s%s", buffer_text(&clean), rest);
    buffer_deinit(&clean);
    return text;
}

static void replace(struct redaction *redaction, struct doc *value, const char *text)
{
    uint32_t line = value->line;

    redaction->changed = true;
    *value = doc_of_text(text);
    value->line = line;
}

static bool names_password(const char *key)
{
    size_t length = strlen(key);

    return length >= strlen(PASSWORD) && !strcasecmp(key + length - strlen(PASSWORD), PASSWORD);
}

static struct doc *child_at(struct doc *doc, uint32_t index)
{
    return doc->type == DOC_MAP ? &doc->members[index].value : &doc->items[index];
}

/* A list or map under a password's key keeps its shape, so that checking still refuses it. */
static void redact_value(struct redaction *redaction, struct doc *value, bool secret)
{
    if (value->type == DOC_MAP || value->type == DOC_LIST) {
        for (uint32_t i = 0; i < value->count; i++)
            redact_value(redaction, child_at(value, i),
                         secret ||
                             (value->type == DOC_MAP && names_password(value->members[i].key)));
        if (secret && value->type == DOC_MAP)
            value->count = 0;
    } else if (secret) {
        if (value->type != DOC_NULL && (value->type != DOC_STRING || value->count))
            replace(redaction, value, REDACTED);
    } else if (value->type == DOC_STRING) {
        const char *clean = without_userinfo(redaction->arena, value->text);

        if (clean != value->text)
            replace(redaction, value, clean);
    }
}

static bool is_conf_key(const char *key)
{
    return text_equal(key, "actions") || text_equal(key, "tiers") ||
           text_equal(key, "configurations") || text_equal(key, "metrics");
}

bool redact_conf(struct arena *arena, struct doc *conf)
{
    struct redaction redaction = {.arena = arena};

    redact_value(&redaction, conf, false);
    if (!redaction.changed)
        return false;
    /* A password may come by alias from a key that exists only to hold anchors. */
    for (uint32_t i = 0; conf->type == DOC_MAP && i < conf->count; i++)
        if (!is_conf_key(conf->members[i].key))
            replace(&redaction, &conf->members[i].value, REDACTED);
    return true;
}

bool redact_suspects(const char *text)
{
    return strcasestr(text, PASSWORD) || (strstr(text, SCHEME_END) && strchr(text, '@'));
}
