/* What a tool sees of calls. This program takes the place of the list of tools. */
#include "api/driver.h"
#include "base/text.h"
#include "events/events.h"
#include "fronts/tools.h"
#include "unit.h"

int cusim13_cudaDriverGetVersion(int *version);
void **cusim13___cudaRegisterFatBinary(void *wrapper);
void cusim13___cudaUnregisterFatBinary(void **handle);

static struct text seen;
static int subscriptions;

static void started(const struct call_event *call)
{
    const int *pointer = *(int *const *)call->arguments[0];
    text_format(&seen, "%s(%s%s) {", call->function->symbol, call->function->parameters[0].name,
                pointer ? "" : " = NULL");
}

static void finished(const struct call_event *call, const void *result)
{
    text_format(&seen, "} %s%+d; ", call->function->result->names[0].name, *(const int *)result);
}

void tools_subscribe(void)
{
    static struct subscriber subscriber = {.call_started = started, .call_finished = finished};
    events_subscribe(&subscriber);
    subscriptions++;
}

TEST(registration_starts_no_tool)
{
    cusim13___cudaUnregisterFatBinary(cusim13___cudaRegisterFatBinary(NULL));
    assert_int_equal(subscriptions, 0);
}

TEST(driver_calls_nest_in_the_runtime_call_from_the_first_on)
{
    int version;
    assert_int_equal(cusim13_cudaDriverGetVersion(&version), CUDA_SUCCESS);
    assert_int_equal(cuDriverGetVersion(NULL), CUDA_ERROR_INVALID_VALUE);
    assert_string_equal(text_string(&seen), "cudaDriverGetVersion(driverVersion) {"
                                            "cuDriverGetVersion(driverVersion) {} CUDA_SUCCESS+0; } cudaSuccess+0; "
                                            "cuDriverGetVersion(driverVersion = NULL) {} CUDA_SUCCESS+1; ");
    assert_int_equal(subscriptions, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registration_starts_no_tool),
        cmocka_unit_test(driver_calls_nest_in_the_runtime_call_from_the_first_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
