#include "core/base/table.h"
#include "tests/support/suite.h"

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

/* So few hashes that runs are long, and wrap round the end of the slots. */
static uint64_t poor_hash(size_t index)
{
    return ~(uint64_t)(index % 7);
}

TEST(removing_an_item_never_hides_another)
{
    static bool present[61];
    struct table table = {0};

    for (size_t step = 0; step < 2000; step++) {
        size_t index = step * step % 997 % 61;

        if (present[index])
            table_remove(&table, poor_hash(index), &present[index]);
        else
            table_insert(&table, poor_hash(index), &present[index]);
        present[index] = !present[index];

        size_t wrong = 0;
        for (size_t i = 0; i < 61; i++)
            wrong += (table_find(&table, poor_hash(i), is_same, &present[i]) != NULL) != present[i];
        ck_assert_uint_eq(wrong, 0);
    }
    table_deinit(&table);
}
