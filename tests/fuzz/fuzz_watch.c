/* fuzz_watch.c - a watch or a list gives the same values wherever the network cuts it. */
#include "conf/json.h"
#include "tests/fuzz/fuzz.h"

static bool trace_document(void *trace, struct arena *arena, struct doc *doc, struct error *error)
{
    (void)arena;
    (void)error;
    json_write(trace, doc);
    buffer_append_text(trace, "\n");
    return true;
}

static bool trace_item(void *trace, struct arena *arena, struct doc *item,
                       const struct doc *envelope, struct error *error)
{
    buffer_printf(trace, "after %u members: ", doc_count(envelope));
    return trace_document(trace, arena, item, error);
}

static struct buffer read_in_chunks(const uint8_t *data, size_t size, size_t step)
{
    struct buffer trace = {0};
    struct json_stream *stream = json_stream_create(&(struct reading){
        .name = "watch",
        .skip_managed_fields = true,
        .from_server = size % 2,
        .on_document = trace_document,
        .on_item = trace_item,
        .context = &trace,
    });
    struct error error;
    bool sound = true;

    for (size_t at = 0; sound && at < size; at += step)
        sound = json_stream_feed(
            stream, (struct bytes){(const char *)data + at, MINIMUM(step, size - at)}, &error);
    buffer_append_text(&trace, json_stream_finish(stream, &error) ? "whole" : "broken");
    json_stream_destroy(stream);
    return trace;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer whole = read_in_chunks(data, size, size);
    struct buffer cut = read_in_chunks(data, size, 1 + size % 13);

    ASSERT(bytes_equal(buffer_bytes(&whole), buffer_bytes(&cut)));
    buffer_deinit(&whole);
    buffer_deinit(&cut);
    return 0;
}
