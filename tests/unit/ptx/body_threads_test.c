#include <pthread.h>

#include "ptx/texts.h"
#include "unit.h"

static void *ask_for_body(void *barrier)
{
    pthread_barrier_wait(barrier);
    return (void *)body_of(loaded_module(), "k");
}

TEST(threads_that_race_get_the_same_body)
{
    for (int round = 0; round < 50; round++) {
        pthread_t threads[4];
        void *bodies[COUNT_OF(threads)];
        pthread_barrier_t barrier;
        assert_int_equal(try_loading((const char *[]){varied_module, NULL}, true), PTX_OK);
        pthread_barrier_init(&barrier, NULL, COUNT_OF(threads));
        for (size_t index = 0; index < COUNT_OF(threads); index++)
            assert_int_equal(pthread_create(&threads[index], NULL, ask_for_body, &barrier), 0);
        for (size_t index = 0; index < COUNT_OF(threads); index++) {
            pthread_join(threads[index], &bodies[index]);
            assert_non_null(bodies[index]);
            assert_ptr_equal(bodies[index], bodies[0]);
        }
        pthread_barrier_destroy(&barrier);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_that_race_get_the_same_body)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
