/* A folder that lasts for one test. */
#pragma once

/* As cmocka's setup and teardown. The state is the folder's path. */
int scratch_create(void **state);
int scratch_remove(void **state);
