#include "core/plugins/extender/transcript.h"

#include "core/base/text.h"

struct transcript_page {
    const char *heading;
    struct ARRAY_OF(struct transcript_line *) written;
};

static bool is_same_line(const void *item, const void *key)
{
    const struct transcript_line *line = item;
    const struct transcript_line *wanted = key;

    return line->page == wanted->page && text_equal(line->node, wanted->node);
}

static uint64_t line_hash(const char *heading, const char *node)
{
    return hash_text(node, hash_text(heading, 0));
}

struct transcript_line *transcript_find(const struct transcript *transcript, const char *heading,
                                        const char *node)
{
    struct transcript_line wanted = {table_find_named(&transcript->pages, heading), .node = node};

    return table_find(&transcript->lines, line_hash(heading, node), is_same_line, &wanted);
}

struct transcript_line *transcript_line(struct transcript *transcript, const char *heading,
                                        const char *node)
{
    struct transcript_line *line = transcript_find(transcript, heading, node);

    if (line)
        return line;
    line = ARENA_NEW(transcript->arena, struct transcript_line);
    *line = (struct transcript_line){table_find_named(&transcript->pages, heading), .node = node};
    if (!line->page) {
        line->page = ARENA_NEW(transcript->arena, struct transcript_page);
        line->page->heading = arena_copy_text(transcript->arena, heading);
        table_insert_named(&transcript->pages, line->page);
    }
    table_insert(&transcript->lines, line_hash(heading, node), line);
    return line;
}

void transcript_init(struct transcript *transcript, struct arena *arena, const struct doc *recorded)
{
    *transcript = (struct transcript){.arena = arena};
    DOC_EACH_MEMBER (page, recorded)
        DOC_EACH_MEMBER (line, &page->value)
            transcript_line(transcript, page->key, line->key)->recorded = &line->value;
}

void transcript_deinit(struct transcript *transcript)
{
    table_deinit(&transcript->pages);
    table_deinit(&transcript->lines);
}

const struct doc *transcript_next_recorded(const struct transcript_line *line)
{
    bool has_more = doc_is(line->recorded, DOC_LIST) && line->answers.count < line->recorded->count;

    return has_more ? &line->recorded->items[line->answers.count] : NULL;
}

void transcript_add(struct transcript *transcript, struct transcript_line *line, struct doc answer,
                    struct moment_asked moment)
{
    if (!line->page->written.count)
        ARENA_PUSH(transcript->arena, &transcript->written, line->page);
    if (!line->answers.count) {
        ARENA_PUSH(transcript->arena, &line->page->written, line);
        /* There is a line for each pod and node, and nearly all get just one answer. */
        line->answers.items = ARENA_NEW(transcript->arena, struct doc);
        line->answers.capacity = 1;
    }
    ARENA_PUSH(transcript->arena, &line->answers, answer);
    line->moment = moment;
}

struct doc transcript_doc(const struct transcript *transcript)
{
    struct doc pages = {0};

    ARRAY_EACH (page, &transcript->written) {
        struct doc *lines = doc_add(transcript->arena, &pages, (*page)->heading, DOC_EMPTY_MAP);

        ARRAY_EACH (entry, &(*page)->written) {
            const struct transcript_line *line = *entry;

            doc_add(transcript->arena, lines, line->node,
                    (struct doc){DOC_LIST, .count = line->answers.count,
                                 .capacity = line->answers.count, .items = line->answers.items});
        }
    }
    return pages;
}
