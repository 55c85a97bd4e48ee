/* Arrays and texture references through the unsuffixed symbols, in a context of their version. */
#include "api/driver.h"
#include "fronts/tools.h"
#include "unit.h"

#define SUCCEEDS(call) assert_int_equal(call, CUDA_SUCCESS)

static const CUDA_ARRAY_DESCRIPTOR_v1 line = {16, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1};

void tools_subscribe(void)
{
}

static int create_context(UNUSED void **state)
{
    return cuInit(0) || cuCtxCreate(&(CUcontext){NULL}, 0, 0);
}

TEST(data_passes_through_every_kind_of_copy)
{
    CUarray first = NULL, second = NULL;
    CUdeviceptr_v1 memory = 0;
    char back[8] = "";
    SUCCEEDS(cuArrayCreate(&first, &line) || cuArrayCreate(&second, &line) || cuMemAlloc(&memory, 16));
    SUCCEEDS(cuMemcpyHtoA(first, 1, "abcd", 4) || cuMemcpyHtoAAsync(first, 5, "efg", 3, NULL));
    SUCCEEDS(cuMemcpyAtoA(second, 0, first, 2, 6) || cuMemcpyAtoD(memory, second, 0, 6));
    SUCCEEDS(cuMemcpyDtoA(first, 8, memory + 1, 5));
    SUCCEEDS(cuMemcpyAtoHAsync(back, first, 8, 2, NULL) || cuMemcpyAtoH(back + 2, first, 10, 3));
    assert_string_equal(back, "cdefg");
}

TEST(descriptions_come_back)
{
    CUDA_ARRAY3D_DESCRIPTOR_v1 layers = {8, 4, 3, CU_AD_FORMAT_FLOAT, 2, CUDA_ARRAY3D_LAYERED}, found_layers;
    CUDA_ARRAY_DESCRIPTOR_v1 found_line;
    CUarray array;
    SUCCEEDS(cuArray3DCreate(&array, &layers) || cuArray3DGetDescriptor(&found_layers, array));
    assert_memory_equal(&found_layers, &layers, sizeof layers);
    SUCCEEDS(cuArrayCreate(&array, &line) || cuArrayGetDescriptor(&found_line, array));
    assert_memory_equal(&found_line, &line, sizeof line);
    assert_int_equal(cuArrayCreate(&array, NULL), CUDA_ERROR_INVALID_VALUE);
}

TEST(a_reference_keeps_its_address)
{
    CUtexref reference;
    CUdeviceptr_v1 memory = 0, bound = 0;
    unsigned offset = 0;
    SUCCEEDS(cuTexRefCreate(&reference) || cuMemAlloc(&memory, 2048));
    SUCCEEDS(cuTexRefSetAddress(&offset, reference, memory + 16, 64));
    assert_int_equal(offset, 16);
    SUCCEEDS(
        cuTexRefSetAddress2D(reference, &(CUDA_ARRAY_DESCRIPTOR_v1){8, 2, CU_AD_FORMAT_FLOAT, 1}, memory + 512, 64));
    SUCCEEDS(cuTexRefGetAddress(&bound, reference));
    assert_int_equal(bound, memory + 512);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_passes_through_every_kind_of_copy),
        cmocka_unit_test(descriptions_come_back),
        cmocka_unit_test(a_reference_keeps_its_address),
    };
    return cmocka_run_group_tests(tests, create_context, NULL);
}
