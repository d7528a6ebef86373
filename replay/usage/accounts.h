/* accounts.h - exact sums of amount times time, by account. Zeroed, they are empty and ready. */
#ifndef TEPHRA_REPLAY_USAGE_ACCOUNTS_H
#define TEPHRA_REPLAY_USAGE_ACCOUNTS_H

#include "core/base/table.h"
#include "replay/usage/occupancy.h"

enum key_part {
    KEY_NAMESPACE,
    KEY_JOB,
    KEY_PODGROUP,
    KEY_QUEUE,
    KEY_FIRST_LABEL,
    KEY_PART_COUNT = KEY_FIRST_LABEL + LABEL_KEY_LIMIT,
};

/* What an account is not kept by is 0 or NULL, and in an open account "". */
struct account_key {
    int64_t day_ms;
    const char *parts[KEY_PART_COUNT];
};

/* In thousandths times milliseconds. */
struct extended_sum {
    const char *resource;
    int128 held;
    int128 lost;
};

/* In a measure's amounts times milliseconds. Zeroed, it is ready. */
struct usage_account {
    struct account_key key;
    int128 held[MEASURE_COUNT];
    int128 lost[MEASURE_COUNT];
    struct ARRAY_OF(struct extended_sum) extended; /* By name. */
};

struct account_list ARRAY_OF(struct usage_account *);

struct accounts {
    struct account_list list;
    struct table index;
    struct arena arena;
};

/* Opens it if it is new, with a copy of the key. */
struct usage_account *accounts_open(struct accounts *accounts, struct account_key key);
/* By key. */
void accounts_sort(struct accounts *accounts);
void accounts_deinit(struct accounts *accounts);

/* Adds the span's measures alone. */
void account_charge(struct usage_account *account, const struct occupied_span *span,
                    int64_t duration_ms);
/* In each of these the arena is the account's. */
struct extended_sum *account_extended(struct arena *arena, struct usage_account *account,
                                      const char *resource);
void account_add_span(struct arena *arena, struct usage_account *account,
                      const struct occupied_span *span, int64_t duration_ms);
void account_add(struct arena *arena, struct usage_account *account,
                 const struct usage_account *other);

/* Core-hours, GiB-hours or GPU-hours. */
double measure_hours(enum measure measure, int128 sum);
/* Sets the fields from `cpu_hours` to `lost_resource_hours`, which borrow nothing. */
void account_describe(struct arena *arena, const struct usage_account *account, struct doc *row);

#endif
