/* strings.c - the functions of strings. Expressions count in code points; this file, in bytes. */
#include <string.h>

#include "core/cel/functions.h"

#define BAD_INDEX CEL_OF_ERROR("index out of range")

enum {
    /* Compiling a pattern takes about as long as this many nodes, for each of its bytes. */
    PATTERN_BYTE_COST = 100,
    PATTERN_INSTRUCTION_COST = 20, /* Likewise, for each instruction that it compiles to. */
    PATTERN_LIMIT_BYTES = 64 << 10,
};

/* Charges for a pass, byte by byte, over every string among the arguments. */
static bool charge_pass(const struct cel_call *call)
{
    uint64_t bytes = 0;

    for (uint32_t i = 0; i < call->count; i++)
        bytes += call->arguments[i].count;
    return cel_charge(call->run, bytes / 4);
}

/* Where the code point after the one at `offset` begins. */
static size_t step(struct cel_value string, size_t offset)
{
    while (++offset < string.count && (string.text[offset] & 0xc0) == 0x80)
        continue;
    return offset;
}

static int64_t index_at(struct cel_value string, size_t offset)
{
    int64_t index = 0;

    for (size_t at = 0; at < offset; at = step(string, at))
        index++;
    return index;
}

/* False if the index is negative or beyond the end. */
static bool offset_of(struct cel_value string, int64_t index, size_t *offset)
{
    for (*offset = 0; index > 0 && *offset < string.count; index--)
        *offset = step(string, *offset);
    return !index;
}

static struct cel_value between(struct cel_value string, size_t start, size_t end)
{
    return cel_of_span(string.text + start, end - start);
}

static bool occurs_at(struct cel_value string, size_t offset, struct cel_value part)
{
    return part.count <= string.count - offset &&
           !memcmp(string.text + offset, part.text, part.count);
}

/* The offset of the first occurrence at or after `from`; SIZE_MAX if there is none. */
static size_t find_from(struct cel_value string, size_t from, struct cel_value part)
{
    const char *found = memmem(string.text + from, string.count - from, part.text, part.count);

    return found ? (size_t)(found - string.text) : SIZE_MAX;
}

static struct cel_value size(const struct cel_call *call)
{
    struct cel_value string = call->arguments[0];

    return charge_pass(call) ? CEL_OF_INT(index_at(string, string.count)) : cel_stopped(call->run);
}

static struct cel_value contains(const struct cel_call *call)
{
    return CEL_OF_BOOL(charge_pass(call) &&
                       find_from(call->arguments[0], 0, call->arguments[1]) != SIZE_MAX);
}

/* The variant says whether it is looked for at the end. */
static struct cel_value has_affix(const struct cel_call *call)
{
    struct cel_value string = call->arguments[0];
    struct cel_value affix = call->arguments[1];

    return CEL_OF_BOOL(affix.count <= string.count && cel_charge_bytes(call->run, affix.count) &&
                       occurs_at(string, call->variant ? string.count - affix.count : 0, affix));
}

struct pattern *cel_pattern_create(struct arena *arena, struct cel_value source)
{
    if (memchr(source.text, 0, source.count))
        return NULL;
    return pattern_create(arena_copy_span(arena, source.text, source.count), PATTERN_LIMIT_BYTES);
}

static struct cel_value matches(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct cel_value source = call->arguments[1];
    const char *text = cel_c_text(run, call->arguments[0]);

    if (!call->pattern && !cel_charge(run, (source.count + 1ULL) * PATTERN_BYTE_COST))
        return cel_stopped(run);

    struct pattern *compiled = call->pattern ? NULL : cel_pattern_create(run->arena, source);
    const struct pattern *pattern = call->pattern ? call->pattern : compiled;
    bool runs = text && pattern &&
                (!compiled ||
                 cel_charge(run, (uint64_t)pattern_size(compiled) * PATTERN_INSTRUCTION_COST)) &&
                cel_charge_bytes(run, (call->arguments[0].count + 16ULL) * pattern_size(pattern));
    bool found = runs && pattern_matches(pattern, text);

    if (!text || !pattern)
        run->stopped = "matches() does not support its pattern or text";
    pattern_destroy(compiled);
    return runs ? CEL_OF_BOOL(found) : cel_stopped(run);
}

static struct cel_value char_at(const struct cel_call *call)
{
    struct cel_value string = call->arguments[0];
    size_t offset;

    if (!charge_pass(call) || !offset_of(string, call->arguments[1].integer, &offset))
        return BAD_INDEX;
    return between(string, offset, offset < string.count ? step(string, offset) : offset);
}

static struct cel_value substring(const struct cel_call *call)
{
    struct cel_value string = call->arguments[0];
    size_t start;
    size_t end = string.count;

    if (!charge_pass(call) || !offset_of(string, call->arguments[1].integer, &start) ||
        (call->count == 3 && !offset_of(string, call->arguments[2].integer, &end)) || start > end)
        return BAD_INDEX;
    return between(string, start, end);
}

static struct cel_value index_of(const struct cel_call *call)
{
    struct cel_value string = call->arguments[0];
    size_t offset = 0;

    if (!charge_pass(call) ||
        (call->count == 3 && !offset_of(string, call->arguments[2].integer, &offset)))
        return BAD_INDEX;
    offset = find_from(string, offset, call->arguments[1]);
    return CEL_OF_INT(offset == SIZE_MAX ? -1 : index_at(string, offset));
}

static struct cel_value last_index_of(const struct cel_call *call)
{
    struct cel_value string = call->arguments[0];
    struct cel_value part = call->arguments[1];
    size_t offset = string.count;

    if (!cel_charge_bytes(call->run, string.count * (part.count + 4ULL)) ||
        (call->count == 3 && !offset_of(string, call->arguments[2].integer, &offset)))
        return BAD_INDEX;
    for (offset++; offset--;)
        if (occurs_at(string, offset, part))
            return CEL_OF_INT(index_at(string, offset));
    return CEL_OF_INT(-1);
}

/* The variant is the first letter of the case to be changed. */
static struct cel_value change_case(const struct cel_call *call)
{
    struct cel_value string = call->arguments[0];

    if (!charge_pass(call))
        return cel_stopped(call->run);

    char *text = arena_copy_span(call->run->arena, string.text, string.count);
    for (uint32_t i = 0; i < string.count; i++)
        if (text[i] >= call->variant && text[i] < call->variant + 26)
            text[i] ^= 'a' ^ 'A';
    return cel_of_span(text, string.count);
}

/* Whether one code point has Unicode's property White_Space. */
static bool is_space(struct cel_value character)
{
    static const char SPACES[] = "\t\n\v\f\r \xc2\x85\u00a0\u1680\u2000\u2001\u2002\u2003\u2004"
                                 "\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f"
                                 "\u3000";

    return memmem(SPACES, sizeof(SPACES) - 1, character.text, character.count);
}

static struct cel_value trim(const struct cel_call *call)
{
    struct cel_value string = call->arguments[0];
    size_t start = 0;
    size_t end = 0;

    if (!cel_charge(call->run, string.count))
        return cel_stopped(call->run);
    for (size_t at = 0, next; at < string.count; at = next) {
        next = step(string, at);
        if (!is_space(between(string, at, next))) {
            start = end ? start : at;
            end = next;
        }
    }
    return between(string, start, end);
}

/* Cuts at the first `cuts` occurrences, or at all if that is negative. An empty separator occurs
 * between code points, and with `at_ends` also before the first and after the last. */
static struct cel_value cut(struct cel_run *run, struct cel_value string,
                            struct cel_value separator, int64_t cuts, bool at_ends)
{
    struct cel_value_list parts = {0};
    size_t start = 0;

    for (; cuts && cel_charge(run, 2); cuts -= cuts > 0) {
        size_t end = find_from(string, start, separator);

        if (!separator.count && (parts.count || !at_ends))
            end = step(string, start);
        if (end > string.count || (!separator.count && !at_ends && end == string.count))
            break;
        ARENA_PUSH(run->arena, &parts, between(string, start, end));
        start = end + separator.count;
    }
    if (string.count || separator.count || at_ends)
        ARENA_PUSH(run->arena, &parts, between(string, start, string.count));
    return cel_of_list(parts);
}

static struct cel_value joined(struct cel_run *run, struct cel_value list,
                               struct cel_value separator)
{
    uint64_t total = 0;

    if (!cel_charge(run, list.count))
        return cel_stopped(run);
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.items[i].type != CEL_STRING)
            return CEL_NO_OVERLOAD;
        total += (uint64_t)list.items[i].count + (i ? separator.count : 0);
    }
    if (!cel_charge_bytes(run, total))
        return cel_stopped(run);

    char *text = ARENA_ARRAY(run->arena, char, total + 1);
    char *end = text;
    for (uint32_t i = 0; i < list.count; i++) {
        end = mempcpy(end, separator.text, i ? separator.count : 0);
        end = mempcpy(end, list.items[i].text, list.items[i].count);
    }
    return cel_of_span(text, total);
}

static struct cel_value split(const struct cel_call *call)
{
    int64_t most = call->count == 3 ? call->arguments[2].integer : -1;

    if (!most || !charge_pass(call))
        return CEL_VALUE(CEL_LIST, .count = 0);
    return cut(call->run, call->arguments[0], call->arguments[1], most - (most > 0), false);
}

static struct cel_value join(const struct cel_call *call)
{
    return joined(call->run, call->arguments[0],
                  call->count == 2 ? call->arguments[1] : cel_of_text(""));
}

static struct cel_value replace(const struct cel_call *call)
{
    int64_t most = call->count == 4 ? call->arguments[3].integer : -1;

    if (!charge_pass(call))
        return cel_stopped(call->run);
    return joined(call->run, cut(call->run, call->arguments[0], call->arguments[1], most, true),
                  call->arguments[2]);
}

const struct cel_overload CEL_STRING_FUNCTIONS[] = {
    {"size", CEL_EITHER, "s", size, 0},
    {"contains", CEL_METHOD, "ss", contains, 0},
    {"startsWith", CEL_METHOD, "ss", has_affix, false},
    {"endsWith", CEL_METHOD, "ss", has_affix, true},
    {"matches", CEL_EITHER, "ss", matches, 0},
    {"charAt", CEL_METHOD, "si", char_at, 0},
    {"substring", CEL_METHOD, "si", substring, 0},
    {"substring", CEL_METHOD, "sii", substring, 0},
    {"indexOf", CEL_METHOD, "ss", index_of, 0},
    {"indexOf", CEL_METHOD, "ssi", index_of, 0},
    {"lastIndexOf", CEL_METHOD, "ss", last_index_of, 0},
    {"lastIndexOf", CEL_METHOD, "ssi", last_index_of, 0},
    {"lowerAscii", CEL_METHOD, "s", change_case, 'A'},
    {"upperAscii", CEL_METHOD, "s", change_case, 'a'},
    {"trim", CEL_METHOD, "s", trim, 0},
    {"split", CEL_METHOD, "ss", split, 0},
    {"split", CEL_METHOD, "ssi", split, 0},
    {"join", CEL_METHOD, "l", join, 0},
    {"join", CEL_METHOD, "ls", join, 0},
    {"replace", CEL_METHOD, "sss", replace, 0},
    {"replace", CEL_METHOD, "sssi", replace, 0},
    {0},
};
