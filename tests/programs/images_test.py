"""The ways in which nvcc packs a kernel all lead to its PTX and its source lines."""

import pytest
from harness import CUSIM, SOURCES, build, run

CUBIN_ONLY = "-gencode arch=compute_90,code=sm_90"
PACKINGS = {
    "zstd": "-arch=sm_90 --compress-mode=size",
    "lz4": "-arch=sm_90 --compress-mode=speed",
    "plain": "-arch=sm_90 --compress-mode=none",
    "cubin": CUBIN_ONLY,
    "compressed_cubin": f"{CUBIN_ONLY} -Xfatbin -compress-all",
    "debug_cubin": f"{CUBIN_ONLY} -G",
    "linked_cubin": f"{CUBIN_ONLY} -rdc=true",
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_fault_names_its_source_line(packing):
    source = SOURCES / "inlined_fault.cu"
    script = f'nvcc {PACKINGS[packing]} "$SOURCE" -o program'
    outcome = run(CUSIM, "run", build(f"image_{packing}", script, [source], {"SOURCE": str(source)}) / "program")
    assert outcome.output == "700\n"
    assert "inlined_fault.cu:6" in outcome.message
