/* write_seeds.c - turns a scenario into a seed for another target, on standard output.
 *
 *     write_seeds conf|watch|record SCENARIO */
#include <stdio.h>

#include "conf/file.h"
#include "conf/json.h"
#include "conf/scheduler_conf.h"
#include "core/base/text.h"
#include "tests/fuzz/story.h"

static void write_watch(struct buffer *seed, const struct doc *objects)
{
    DOC_EACH_ITEM (object, objects) {
        buffer_append_text(seed, "{\"type\":\"ADDED\",\"object\":");
        json_write(seed, object);
        buffer_append_text(seed, "}\n");
    }
}

static void write_conf(struct buffer *seed, const struct doc *objects)
{
    DOC_EACH_ITEM (object, objects)
        if (!seed->size)
            buffer_append_text(seed,
                               doc_text(doc_get(doc_get(object, "data"), SCHEDULER_CONF_NAME)));
}

int main(int count, char **words)
{
    struct arena arena = {0};
    struct buffer text = {0};
    struct buffer seed = {0};
    struct doc objects = DOC_EMPTY_LIST;
    struct error error = {.message = "usage: write_seeds conf|watch|record SCENARIO"};

    if (count != 3 || !file_read_text(words[2], FILE_SMALL_LIMIT_BYTES, &text, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    story_read(&arena, buffer_bytes(&text), &objects);
    if (text_equal(words[1], "record"))
        story_play(&objects, &seed);
    else if (text_equal(words[1], "watch"))
        write_watch(&seed, &objects);
    else
        write_conf(&seed, &objects);

    bool written = fwrite(buffer_text(&seed), 1, seed.size, stdout) == seed.size;
    buffer_deinit(&seed);
    buffer_deinit(&text);
    arena_deinit(&arena);
    return written ? 0 : 2;
}
