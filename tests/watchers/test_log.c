#include <pthread.h>
#include <unistd.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tests/support/capture.h"
#include "tests/support/suite.h"
#include "watchers/system/log.h"

static struct arena arena;

TEST(a_message_cannot_forge_a_line_or_steer_the_terminal)
{
    capture_begin(stderr);
    log_warning("pod %s", "a\nb\033[2J\xc2\x9b\xff é");
    ck_assert_str_eq(capture_end(), "tephra: warning: pod a\\nb\\x1b[2J\\xc2\\x9b\\xff é\n");
}

TEST(messages_below_the_level_are_dropped)
{
    log_configure(LOG_FORMAT_TEXT, LOG_LEVEL_INFO);
    capture_begin(stderr);
    log_debug("hidden");
    log_info("shown");
    ck_assert_str_eq(strchr(capture_end(), 'Z'), "Z info    shown\n");
}

TEST(a_message_first_erases_the_status_line)
{
    capture_begin(stderr);
    log_show_status("half");
    log_info("note");
    log_info("more");
    ck_assert_str_eq(capture_end(), "half\r\033[Ktephra: note\ntephra: more\n");
}

static void *log_many(void *unused)
{
    for (int i = 0; i < 200; i++)
        log_error("say \"%s\"", "\\ \xff");
    return unused;
}

TEST(lines_from_many_threads_are_each_whole_json)
{
    pthread_t threads[4];
    struct error error;
    struct doc doc;

    log_configure(LOG_FORMAT_JSON, LOG_LEVEL_INFO);
    capture_begin(stderr);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, log_many, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);

    struct text_list lines = text_split(&arena, capture_end(), '\n');
    ck_assert_uint_eq(--lines.count, 800);
    ARRAY_EACH (line, &lines) {
        CHECK_OK(json_parse(&arena, "log", (struct bytes){*line, strlen(*line)}, &doc, &error),
                 error);
        ck_assert_str_eq(doc_text(doc_get(&doc, "message")), "say \"\\ \\xff\"");
        ck_assert_str_eq(doc_text(doc_get(&doc, "level")), "error");
        ck_assert_int_gt(doc_time_ms(doc_get(&doc, "time"), 0), 0);
    }
}

TEST(a_log_that_nobody_reads_blocks_nobody_and_says_what_it_dropped)
{
    char line[2000] = "";
    int ends[2];

    ck_assert(!pipe(ends) && dup2(ends[1], STDERR_FILENO) >= 0);
    log_never_block();
    for (int i = 0; i < 10000; i++)
        log_info("%01000d", i);

    FILE *reader = fdopen(ends[0], "r");
    ck_assert_ptr_nonnull(reader);
    while (!strstr(line, "lines were dropped"))
        ck_assert_ptr_nonnull(fgets(line, sizeof(line), reader));
}
