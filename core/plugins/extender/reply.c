#include "core/plugins/extender/reply.h"

#include <math.h>

#include "core/base/text.h"

struct reply_reader {
    struct arena *arena;
    const struct text_list *choices;
    const char *fault; /* The first. */
};

static int lower_case(char character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static bool same_key(const char *left, const char *right)
{
    while (*left && lower_case(*left) == lower_case(*right)) {
        left++;
        right++;
    }
    return !*left && !*right;
}

/* NULL for null, and for another type, which is a fault. */
static const struct doc *expect(struct reply_reader *reader, const struct doc *value,
                                enum doc_type type, const char *what)
{
    if (value->type == type || (type == DOC_REAL && value->type == DOC_INTEGER))
        return value;
    if (value->type != DOC_NULL && !reader->fault)
        reader->fault = arena_printf(reader->arena, "%s must be %s, not %s", what,
                                     doc_type_name(type), doc_type_name(value->type));
    return NULL;
}

static const struct doc *field(struct reply_reader *reader, const struct doc *map, const char *key,
                               enum doc_type type)
{
    const struct doc *last = NULL;

    DOC_EACH_MEMBER (member, map)
        if (same_key(member->key, key) && expect(reader, &member->value, type, key))
            last = &member->value;
    return last;
}

static struct doc bounded_text(struct arena *arena, const char *text)
{
    size_t length = strnlen(text, ANSWER_TEXT_LIMIT_BYTES);

    while (length && (text[length] & 0xC0) == 0x80)
        length--; /* Not within a character. */
    return doc_of_text(arena_copy_span(arena, text, length));
}

/* Null if there is no text. */
static struct doc refusal(struct arena *arena, const struct doc *text)
{
    struct doc answer = {0};

    if (doc_is(text, DOC_STRING) && text->count)
        doc_add(arena, &answer, "refused", bounded_text(arena, text->text));
    return answer;
}

static struct doc read_predicate(struct reply_reader *reader, const struct doc *reply)
{
    int64_t code = doc_integer(field(reader, reply, "code", DOC_INTEGER), 0);
    struct doc answer = refusal(reader->arena, field(reader, reply, "status", DOC_STRING));

    if (answer.type == DOC_NULL || code < 0 || code > PREDICATE_CODE_LAST)
        return (struct doc){0};
    doc_add(reader->arena, &answer, "code", doc_of_integer(code));
    return answer;
}

/* Its items point into `choices`. */
static struct table index_choices(const struct text_list *choices)
{
    struct table index = {0};

    ARRAY_EACH (choice, choices)
        if (!table_find_named(&index, *choice))
            table_insert_named(&index, choice);
    return index;
}

static struct doc read_scores(struct reply_reader *reader, const struct doc *reply)
{
    const struct doc *given = field(reader, reply, "nodeScore", DOC_MAP);
    struct doc refused = refusal(reader->arena, field(reader, reply, "errorMessage", DOC_STRING));
    struct table index = index_choices(reader->choices);
    uint32_t count = reader->choices->count;
    struct doc *scores = ARENA_ARRAY(reader->arena, struct doc, count);

    for (uint32_t i = 0; i < count; i++)
        scores[i] = doc_of_integer(0);
    DOC_EACH_MEMBER (member, given) {
        const struct doc *score = expect(reader, &member->value, DOC_REAL, "a score");
        const char **choice = table_find_named(&index, member->key);

        if (!isfinite(doc_real(score, 0)))
            reader->fault = "a score is too large";
        else if (score && choice)
            scores[choice - reader->choices->items] = *score;
    }
    table_deinit(&index);
    if (refused.type == DOC_NULL && !given)
        doc_add(reader->arena, &refused, "refused", doc_of_text("the reply has no nodeScore"));
    if (refused.type != DOC_NULL)
        return refused;
    return (struct doc){DOC_LIST, .count = count, .capacity = count, .items = scores};
}

/* Only the UID of a returned task is believed, and only if it is a candidate's. */
static struct doc read_victims(struct reply_reader *reader, const struct doc *reply)
{
    int64_t status = doc_integer(field(reader, reply, "status", DOC_INTEGER), 0);
    struct table index = index_choices(reader->choices);
    bool *named = NEW_ARRAY(bool, reader->choices->count + 1);
    struct doc victims = DOC_EMPTY_LIST;

    DOC_EACH_ITEM (item, field(reader, reply, "victims", DOC_LIST)) {
        const struct doc *uid =
            field(reader, expect(reader, item, DOC_MAP, "a victim"), "UID", DOC_STRING);
        const char **choice = uid ? table_find_named(&index, uid->text) : NULL;

        if (choice)
            named[choice - reader->choices->items] = true;
    }
    for (uint32_t i = 0; i < reader->choices->count; i++)
        if (named[i])
            doc_push(reader->arena, &victims, doc_of_text(reader->choices->items[i]));
    free(named);
    table_deinit(&index);
    return status ? victims : (struct doc){0};
}

static struct doc read_answer(struct reply_reader *reader, enum verb verb, const struct doc *reply)
{
    switch (verb) {
    case VERB_PREDICATE:
        return read_predicate(reader, reply);
    case VERB_PRIORITIZE:
        return read_scores(reader, reply);
    case VERB_PREEMPTABLE:
    case VERB_RECLAIMABLE:
        return read_victims(reader, reply);
    case VERB_OVERUSED:
        return doc_of_boolean(doc_boolean(field(reader, reply, "overused", DOC_BOOLEAN), false));
    case VERB_READY:
        return doc_of_boolean(doc_boolean(field(reader, reply, "status", DOC_BOOLEAN), false));
    case VERB_ENQUEUEABLE: {
        int64_t status = doc_integer(field(reader, reply, "status", DOC_INTEGER), 0);

        return doc_of_integer(COMPARE(status, 0));
    }
    case VERB_ALLOCATE:
    case VERB_DEALLOCATE:
        return refusal(reader->arena, field(reader, reply, "errorMessage", DOC_STRING));
    default:
        return (struct doc){0};
    }
}

struct doc answer_of_reply(struct arena *arena, enum verb verb, const struct doc *reply,
                           const struct text_list *choices)
{
    struct reply_reader reader = {arena, choices, NULL};
    struct doc answer = read_answer(&reader, verb, expect(&reader, reply, DOC_MAP, "the reply"));

    return reader.fault ? answer_of_failure(arena, reader.fault, false) : answer;
}

struct doc answer_of_failure(struct arena *arena, const char *failure, bool late)
{
    struct doc answer = DOC_EMPTY_MAP;

    doc_add(arena, &answer, "failed", bounded_text(arena, failure));
    if (late)
        doc_add(arena, &answer, "late", doc_of_boolean(true));
    return answer;
}

static const char *text_at(const struct doc *answer, const char *key)
{
    const struct doc *text = doc_get(answer, key);

    return text ? doc_text(text) : NULL;
}

const char *answer_failure(const struct doc *answer)
{
    return text_at(answer, "failed");
}

const char *answer_refusal(const struct doc *answer)
{
    return text_at(answer, "refused");
}

bool answer_is_late(const struct doc *answer)
{
    return doc_boolean(doc_get(answer, "late"), false);
}
