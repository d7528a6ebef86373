/* accounts.h - exact sums of amount times time, by account. Zeroed, they are empty and ready. */
#ifndef TEPHRA_REPLAY_USAGE_ACCOUNTS_H
#define TEPHRA_REPLAY_USAGE_ACCOUNTS_H

#include "core/base/table.h"
#include "replay/usage/occupancy.h"

/* What an account is not kept by is 0 or empty. */
struct account_key {
    int64_t day_ms;
    const char *queue;
    const char *namespace;
    const char *podgroup;
};

/* In a measure's amounts times milliseconds. */
struct usage_account {
    struct account_key key;
    int128 held[MEASURE_COUNT];
    int128 lost[MEASURE_COUNT];
};

struct account_list ARRAY_OF(struct usage_account *);

struct accounts {
    struct account_list list;
    struct table index;
    struct arena arena;
};

/* Opens it if it is new, with a copy of the key. */
struct usage_account *accounts_open(struct accounts *accounts, const struct account_key *key);
/* By key. */
void accounts_sort(struct accounts *accounts);
void accounts_deinit(struct accounts *accounts);

void account_charge(struct usage_account *account, const struct occupied_span *span,
                    int64_t duration_ms);
void account_add(struct usage_account *account, const struct usage_account *other);
/* Core-hours, GiB-hours or GPU-hours. */
double measure_hours(enum measure measure, int128 sum);

#endif
