#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/zone.h"
#include "unit.h"

enum { UNITS = 256, ROUNDS = 20000 };

TEST(ranges_agree_with_a_map_of_every_unit)
{
    static struct range ranges[64];
    struct range *set = NULL, *owners[UNITS] = {0};
    const struct range bounds = {.size = UNITS};
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct range *range = &ranges[random_next(&seed) % COUNT_OF(ranges)];
        if (range->size) {
            ranges_remove(&set, range);
            memset(&owners[range->start], 0, range->size * sizeof *owners);
            range->size = 0;
            continue;
        }
        uint64_t size = range->size = 1 + random_next(&seed) % 16, lowest = 0;
        for (uint64_t at = 0; at < UNITS && at < lowest + size; at++)
            lowest = owners[at] ? at + 1 : lowest;
        bool is_placed = ranges_place(&set, range, &bounds, 1);
        assert_int_equal(is_placed, lowest + size <= UNITS);
        range->size = is_placed ? size : 0;
        for (uint64_t i = 0; i < range->size; i++)
            owners[lowest + i] = range;
        uint64_t probe = random_next(&seed) % (UNITS - 1);
        assert_ptr_equal(ranges_find(set, probe, 2), owners[probe] ? owners[probe] : owners[probe + 1]);
    }
}

TEST(extents_are_the_longest_runs_that_are_mapped_alike)
{
    enum { BASE = 0x1000 };
    struct access pages[UNITS] = {0};
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t first = random_next(&seed) % (UNITS - 8), size = 1 + random_next(&seed) % 8, before = extent_epoch();
        uint32_t read = random_next(&seed) % 4;
        struct access access = {read, read & random_next(&seed)};
        bool takes_away = false;
        for (uint64_t i = first; i < first + size; i++) {
            takes_away |= pages[i].read & ~access.read || pages[i].write & ~access.write;
            pages[i] = access;
        }
        assert_true(page_table_set((struct extent){BASE + first, size, (char *)(uintptr_t)(2 * BASE + first)}, access));
        assert_int_equal(extent_epoch() != before, takes_away);

        struct extent extent;
        uint64_t probe = random_next(&seed) % UNITS, low = probe, high = probe;
        assert_int_equal(extent_find(1, BASE + probe, true, &extent), pages[probe].write >> 1);
        if (!extent_find(0, BASE + probe, false, &extent))
            continue;
        while (low && !memcmp(&pages[low - 1], &pages[probe], sizeof *pages))
            low--;
        while (high < UNITS && !memcmp(&pages[high], &pages[probe], sizeof *pages))
            high++;
        assert_true(extent.start == BASE + low && extent.size == high - low);
        assert_int_equal((uintptr_t)extent.host, 2 * BASE + low);
    }
}

static bool host_can_read(uint64_t address)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    bool can = write(ends[1], (void *)(uintptr_t)address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return can;
}

TEST(a_zone_hands_out_pages_that_only_kernels_reach)
{
    static struct zone zone = {.capacity = 8 * PAGE_BYTES, .hidden = true};
    struct range small = {.size = 1}, neighbour = {.size = 600}, large = {.size = 6 * PAGE_BYTES + 1}, more = large;
    struct extent extent;
    assert_true(zone_allocate(&zone, &small, 1, access_for(1)) && zone_allocate(&zone, &neighbour, 1, access_for(1)) &&
                zone_allocate(&zone, &large, 1, access_for(1)));
    assert_int_equal(zone.used, zone.capacity);
    assert_false(zone_allocate(&zone, &more, 1, access_for(1)));
    assert_true(extent_find(0, neighbour.start, true, &extent));
    assert_true(extent.start == small.start && extent.size == zone.capacity);
    assert_false(extent_find(1, small.start, false, &extent));
    assert_false(host_can_read(small.start));
    assert_true(host_can_read((uintptr_t)zone_host(&zone, small.start)));
    assert_false(host_can_read((uintptr_t)zone_host(&zone, range_end(&large))));

    unsigned char is_resident;
    assert_int_equal(mincore(zone_host(&zone, large.start), 1, &is_resident), 0);
    assert_int_equal(is_resident & 1, 0);
    zone_free(&zone, &small);
    assert_true(extent_find(0, small.start, true, &extent));
    zone_free(&zone, &neighbour);
    assert_false(extent_find(0, small.start, true, &extent));
    assert_int_equal(zone.used, 7 * PAGE_BYTES);
}

TEST(shared_pages_keep_their_contents_until_they_are_freed)
{
    static struct zone zone = {.capacity = 2 * PAGE_BYTES, .hidden = true};
    struct range block = {.size = 2 * PAGE_BYTES};
    char byte = 0;
    assert_true(zone_allocate(&zone, &block, 1, access_for(1)));
    char *host = zone_host(&zone, block.start);
    host[PAGE_BYTES + 5] = 'a';
    assert_true(zone_share(&zone, block.start + PAGE_BYTES, 1, true));
    assert_false(zone_is_shared(&zone, block.start, block.size));
    host[PAGE_BYTES + 5]++;
    assert_int_equal(pread(zone_file(&zone), &byte, 1, PAGE_BYTES + 5), 1);
    assert_int_equal(byte, 'b');
    zone_free(&zone, &block);
    assert_true(zone_allocate(&zone, &block, 1, access_for(1)));
    assert_int_equal(host[PAGE_BYTES + 5], 0);
    assert_false(zone_is_shared(&zone, block.start + PAGE_BYTES, 1));
}

static const struct extent steady = {0x900000, 0x100, (char *)0x5000};
static atomic_bool stop;

static void *count_wrong_answers(void *count)
{
    for (struct extent extent; !stop;)
        *(int *)count += !extent_find(0, steady.start + 9, true, &extent) || memcmp(&extent, &steady, sizeof extent);
    return NULL;
}

TEST(a_reader_never_sees_a_change_half_made)
{
    pthread_t reader;
    int wrong_answers = 0;
    uint64_t seed = 3;
    assert_true(page_table_set(steady, access_for(1)));
    assert_int_equal(pthread_create(&reader, NULL, count_wrong_answers, &wrong_answers), 0);
    for (int round = 0; round < ROUNDS; round++)
        assert_true(
            page_table_set((struct extent){0x800000 + random_next(&seed) % UNITS, 1, NULL}, access_for(round % 2)));
    stop = true;
    pthread_join(reader, NULL);
    assert_int_equal(wrong_answers, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_agree_with_a_map_of_every_unit),
        cmocka_unit_test(extents_are_the_longest_runs_that_are_mapped_alike),
        cmocka_unit_test(a_zone_hands_out_pages_that_only_kernels_reach),
        cmocka_unit_test(shared_pages_keep_their_contents_until_they_are_freed),
        cmocka_unit_test(a_reader_never_sees_a_change_half_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
