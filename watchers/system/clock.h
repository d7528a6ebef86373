/* clock.h - the machine's clocks. The core has none: its time comes from the journal. */
#ifndef TEPHRA_WATCHERS_SYSTEM_CLOCK_H
#define TEPHRA_WATCHERS_SYSTEM_CLOCK_H

#include <stdint.h>

/* Since 1970. It may be set back. */
int64_t clock_wall_ms(void);
/* For durations: it never goes back, and it runs on while the machine sleeps, as a Lease does. */
int64_t clock_steady_us(void);
int64_t clock_steady_ms(void);
/* Processor time that the calling thread has used. */
int64_t clock_thread_cpu_us(void);

#endif
