#include "tests/support/capture.h"

#include <unistd.h>

#include "core/base/buffer.h"

static FILE *captured, *scratch;
static int original;

void capture_begin(FILE *stream)
{
    fflush(stream);
    captured = stream;
    scratch = tmpfile();
    original = dup(fileno(stream));
    ASSERT(scratch && original >= 0 && dup2(fileno(scratch), fileno(stream)) >= 0);
}

const char *capture_end(void)
{
    static struct buffer text;

    fflush(captured);
    dup2(original, fileno(captured));
    close(original);

    buffer_clear(&text);
    rewind(scratch);
    for (size_t size; (size = fread(buffer_reserve(&text, BUFSIZ), 1, BUFSIZ, scratch));)
        text.size += size;
    fclose(scratch);
    return buffer_text(&text);
}
