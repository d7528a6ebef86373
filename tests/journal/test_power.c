/* Loss of power at each sync of a writer that commits, prunes and restarts. TEPHRA_FULL=1 runs the
 * full count of seeds. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/journal/disk.h"
#include "tests/journal/fixture.h"

#define COMMITS 40

static struct {
    uint64_t acknowledged; /* The last record of the last commit that has returned. */
    uint64_t attempted;    /* That of the commit under way. */
    uint64_t prunable;     /* No record after this one may go. */
    uint64_t cuts;
    struct error fault; /* The first. */
} story;

/* A scheduler must be able to start on what is left, and go on writing. */
static bool restart_on(const char *directory, struct error *error)
{
    struct journal_writer *writer;

    if (!journal_writer_open(&(struct journal_options){.directory = directory, .unsynced = true},
                             &writer, error))
        return false;

    struct journal_info info = *journal_writer_info(writer);
    bool whole =
        (info.last.sequence == story.acknowledged || info.last.sequence == story.attempted) &&
        info.base.sequence <= story.prunable;

    if (whole)
        write_until(writer, info.last.sequence + 30, 10);
    journal_writer_close(writer);
    if (!whole)
        return error_set(error, ERROR_CORRUPT,
                         "it holds records %" PRIu64 " to %" PRIu64 ", and %" PRIu64
                         " was acknowledged",
                         info.base.sequence + 1, info.last.sequence, story.acknowledged);
    then_journal_holds(directory, info.base.sequence + 1, info.last.sequence + 30);
    return true;
}

static void cut_power(void)
{
    struct path left = scratch("left");

    if (story.fault.kind)
        return;
    disk_cut_power(left.text);
    story.cuts++;

    struct error error;
    if (!restart_on(left.text, &error))
        story.fault = error;
    scratch_remove(left.text);
}

static void prune_somewhat(struct journal_writer *writer)
{
    struct journal_pruned pruned;
    struct error error;

    story.prunable += disk_random(story.acknowledged - story.prunable + 1);
    CHECK_OK(journal_prune(writer,
                           &(struct journal_retention){.before_ms = time_of(story.prunable)},
                           &pruned, &error),
             error);
}

static void tell_story(uint64_t seed, bool unsynced)
{
    static const uint64_t largest_batches[] = {1, 5, 40, 40, 200, 900};
    struct path path = scratch("journal");
    struct journal_writer *writer = NULL;

    memset(&story, 0, sizeof(story));
    disk_attach(path.text, seed, cut_power);
    for (int i = 0; i < COMMITS && !story.fault.kind; i++) {
        if (!writer || !disk_random(15)) {
            journal_writer_close(writer);
            writer = unsynced ? open_unsynced(path.text) : open_writer(path.text);
        }
        story.attempted += 1 + disk_random(largest_batches[disk_random(COUNT_OF(largest_batches))]);
        story.attempted += i == COMMITS - 3 ? LARGE_COMMIT_RECORDS : 0;
        write_until(writer, story.attempted, UINT32_MAX);
        story.acknowledged = story.attempted;
        cut_power();
        if (!disk_random(3))
            journal_writer_trim(writer);
        if (!disk_random(5))
            prune_somewhat(writer);
    }
    journal_writer_close(writer);
    disk_detach();
    scratch_remove(path.text);
}

TEST_EACH(no_acknowledged_record_is_lost_with_the_power, seed_count(2, 100))
{
    tell_story((uint64_t)_i, false);
    ck_assert_msg(!story.fault.kind, "seed %d, cut %" PRIu64 ": %s", _i, story.cuts,
                  story.fault.message);
    ck_assert_uint_ge(story.cuts, 4 * (uint64_t)COMMITS);
    if (getenv("TEPHRA_FULL"))
        printf("seed %d: %" PRIu64 " cuts\n", _i, story.cuts);
}

TEST(a_writer_that_does_not_sync_fails_the_same_test)
{
    tell_story(1, true);
    ck_assert_int_eq(story.fault.kind, ERROR_CORRUPT);
}
