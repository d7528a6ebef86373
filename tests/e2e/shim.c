/* shim.c - preloaded into a scheduler, it stands in for DNS and sets the wall clock.
 *
 * A lookup of slow.test hangs, and any other name under .test is 127.0.0.1: nothing is sent. While
 * the file that $SHIM_CLOCK_FILE names exists, the wall clock is 40 days ahead. */
#include <dlfcn.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define JUMP_SECONDS (40L * 24 * 3600)
#define HANG_SECONDS 3600

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");

    if (name && !strcmp(name, "slow.test")) {
        sleep(HANG_SECONDS);
        return EAI_AGAIN;
    }
    return real(name && strstr(name, ".test") ? "127.0.0.1" : name, service, hints, found);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    const char *path = getenv("SHIM_CLOCK_FILE");
    /* Not through dlsym(): a sanitizer reads the clock from inside its allocator. */
    int result = (int)syscall(SYS_clock_gettime, clock, now);

    if (clock == CLOCK_REALTIME && path && !access(path, F_OK))
        now->tv_sec += JUMP_SECONDS;
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
