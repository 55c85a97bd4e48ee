#include "engine/jit/native/cache.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scratch.h"
#include "unit.h"

enum { ENTRY_SIZE = 4000, ROOM = 16 };

static struct cache cache_in(void **state)
{
    return (struct cache){*state, ROOM * 4096};
}

static void store(const struct cache *cache, uint64_t number)
{
    char bytes[ENTRY_SIZE];
    memset(bytes, (int)number, sizeof bytes);
    cache_write(cache, (XXH128_hash_t){number, 0}, &(struct text){.characters = bytes, .length = sizeof bytes});
}

static bool holds(const struct cache *cache, uint64_t number)
{
    struct text object = {0};
    bool found = cache_read(cache, (XXH128_hash_t){number, 0}, &object);
    assert_int_equal(object.length, found ? ENTRY_SIZE : 0);
    for (size_t i = 0; i < object.length; i++)
        assert_int_equal(object.characters[i], (char)number);
    text_release(&object);
    return found;
}

static const char *path_of(const struct cache *cache, uint64_t number)
{
    static char path[256];
    snprintf(path, sizeof path, "%s/%032llx.cusim", cache->folder, (unsigned long long)number);
    return path;
}

static size_t count_entries(const struct cache *cache)
{
    char pattern[256];
    snprintf(pattern, sizeof pattern, "%s/0*", cache->folder);
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;
    globfree(&found);
    return count;
}

TEST(keeps_entries_in_a_folder_that_it_makes)
{
    char folder[256];
    snprintf(folder, sizeof folder, "%s/new/deeper/", (char *)*state);
    struct cache cache = {folder, 1 << 20};
    assert_false(holds(&cache, 1));
    store(&cache, 1);
    assert_true(holds(&cache, 1));
    assert_false(holds(&cache, 2));
}

TEST(a_damaged_entry_is_a_miss_and_is_replaced)
{
    struct cache cache = cache_in(state);
    for (int damage = 0; damage < 3; damage++) {
        store(&cache, 1);
        assert_true(holds(&cache, 1));
        int file = open(path_of(&cache, 1), O_WRONLY);
        assert_int_equal(damage ? ftruncate(file, (damage - 1) * 100) : pwrite(file, "x", 1, 500) - 1, 0);
        close(file);
        assert_false(holds(&cache, 1));
    }
    store(&cache, 1);
    char first[256];
    snprintf(first, sizeof first, "%s", path_of(&cache, 1));
    assert_int_equal(rename(first, path_of(&cache, 2)), 0);
    assert_false(holds(&cache, 2));
    assert_int_equal(mkfifo(first, 0600), 0);
    assert_false(holds(&cache, 1));
}

TEST(what_others_can_write_is_not_used)
{
    struct cache cache = cache_in(state);
    store(&cache, 1);
    chmod(cache.folder, 0770);
    assert_false(holds(&cache, 1));
    store(&cache, 2);
    chmod(cache.folder, 0755);
    assert_true(holds(&cache, 1));
    assert_false(holds(&cache, 2));
    chmod(path_of(&cache, 1), 0646);
    assert_false(holds(&cache, 1));
}

TEST(the_least_recently_used_go_first)
{
    struct cache cache = cache_in(state);
    char other[256];
    snprintf(other, sizeof other, "%s/notes.txt", cache.folder);
    close(creat(other, 0600));
    utimensat(AT_FDCWD, other, (struct timespec[]){{1, 0}, {1, 0}}, 0);
    for (int number = 1; number <= ROOM; number++) {
        store(&cache, number);
        utimensat(AT_FDCWD, path_of(&cache, number), (struct timespec[]){{number, 0}, {number, 0}}, 0);
    }
    assert_int_equal(count_entries(&cache), ROOM);
    assert_true(holds(&cache, 1));
    store(&cache, ROOM + 1);
    assert_int_equal(count_entries(&cache), ROOM * 3 / 4);
    assert_true(holds(&cache, 1) && holds(&cache, ROOM) && holds(&cache, ROOM + 1));
    assert_false(holds(&cache, 2));
    assert_int_equal(access(other, F_OK), 0);
}

TEST(processes_fill_it_together)
{
    struct cache cache = cache_in(state);
    for (uint64_t process = 0; process < 4; process++) {
        if (fork())
            continue;
        for (uint64_t round = 0, seed = process; round < 200; round++) {
            store(&cache, random_next(&seed) % 40);
            holds(&cache, random_next(&seed) % 40);
        }
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_in_range(count_entries(&cache), 1, ROOM);
}

TEST(a_cache_that_cannot_be_written_does_no_harm)
{
    struct cache cache = {"/dev/null/cache", 1 << 20}, none = {NULL, 1 << 20};
    store(&cache, 1), store(&none, 1);
    assert_false(holds(&cache, 1) || holds(&none, 1));

    cache = cache_in(state);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, before.rlim_max});
    store(&cache, 1);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(count_entries(&cache), 0);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_create, scratch_remove)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(keeps_entries_in_a_folder_that_it_makes),
        IN_SCRATCH(a_damaged_entry_is_a_miss_and_is_replaced),
        IN_SCRATCH(what_others_can_write_is_not_used),
        IN_SCRATCH(the_least_recently_used_go_first),
        IN_SCRATCH(processes_fill_it_together),
        IN_SCRATCH(a_cache_that_cannot_be_written_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
