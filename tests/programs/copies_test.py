"""Asynchronous copies for which there is no recording, and what cusim says of mistakes with them."""

import pytest
import toolkits
from harness import CUSIM, SOURCES, build, run


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
def test_forms_newer_than_the_recordings(engine):
    source = SOURCES / "newer_copies.cu"
    script = 'nvcc -gencode arch=compute_120a,code=compute_120a "$SOURCE" -o program -lcuda'
    folder = build("newer_copies", script, [source], {"SOURCE": str(source)}, toolkits.later())
    outcome = run(CUSIM, "run", "--device", "rtx5090", "--engine", engine, folder / "program")
    assert (outcome.status, outcome.errors) == (0, "")
    assert [line.split(": ")[1] for line in outcome.output.splitlines()] == ["0 wrong"] * 5


def test_an_overrun_mbarrier_is_named(tmp_path):
    (tmp_path / "overrun.cu").write_text(
        """#include <cuda/ptx>
        #include <stdint.h>
        __global__ void overrun() {
            __shared__ uint64_t barrier;
            cuda::ptx::mbarrier_init(&barrier, 1);
            cuda::ptx::mbarrier_arrive(&barrier, 2);
        }
        int main() { overrun<<<1, 1>>>(); return cudaDeviceSynchronize() != cudaErrorLaunchFailure; }
        """
    )
    outcome = run(CUSIM, "run", "overrun.cu", folder=tmp_path)
    assert outcome.status == 0
    assert "overrun.cu:6" in outcome.errors
    assert "An mbarrier got more arrivals than its phase expects" in outcome.errors
