/* workers.h - runs each question in a process of its own, a few at a time.
 *
 * A process is what the kernel can bound: it is ended when its time is up, fails when it has taken
 * its memory, yields the processor and the disk to the scheduler, and leaves nothing behind. */
#ifndef TEPHRA_TOOLS_API_WORKERS_H
#define TEPHRA_TOOLS_API_WORKERS_H

#include "tools/api/questions.h"
#include "tools/api/web.h"

struct workers;

struct worker_limits {
    int64_t concurrency;
    int64_t timeout_ms;   /* For a question's turn, and again for its answer. */
    int64_t memory_bytes; /* 0: no limit. */
};

struct workers *workers_create(const struct worker_limits *limits);
/* Ends every question, and refuses new ones. */
void workers_stop(struct workers *workers);
/* Once no thread is in workers_answer(). */
void workers_destroy(struct workers *workers);

/* Answers the question with the request's parameters, and blocks meanwhile. `flags` are those of
 * worker.c. An asker has one question running at a time, and a few more may wait; so one who asks
 * too much delays only themselves. */
void workers_answer(struct workers *workers, const char *asker, const struct api_question *question,
                    const struct text_list *flags, const struct web_request *request,
                    struct web_reply *reply);

#endif
