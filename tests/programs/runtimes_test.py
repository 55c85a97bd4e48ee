"""The runtimes of CUDA 11 and 12, under programs from their own nvcc, against what NVIDIA's printed on a GPU."""

import pytest
import toolkits
from harness import CASES, CUSIM, build, run

RUNTIME = CASES / "runtime"
# ptxas 11.8 crashes on line information for some kernels at sm_90, so those builds hold PTX alone.
FLAGS = {11: "-allow-unsupported-compiler -gencode arch=compute_90,code=compute_90", 12: "-arch=sm_90"}


def check(source, major, recording):
    toolkit = toolkits.cuda_11() if major == 11 else toolkits.pascal()
    if not toolkit:
        pytest.skip(f"there is no nvcc {major}")
    variables = {"SOURCE": str(source), "CPATH": str(CASES / "include")}
    script = f'nvcc -w {FLAGS[major]} "$SOURCE" -o program -lcuda'
    program = build(f"runtimes/{source.stem}-{major}", script, [source], variables, toolkit) / "program"
    assert f"libcudart.so.{major}" in run("readelf", "--dynamic", program).output
    outcome = run(CUSIM, "run", program)
    assert f"{outcome.output}[exit {outcome.status}]\n" == recording.read_text(), outcome.errors


@pytest.mark.parametrize("major", FLAGS)
@pytest.mark.parametrize("source", sorted(RUNTIME.glob("*.cu")), ids=lambda source: source.stem)
def test_a_case_prints_what_that_version_does(source, major):
    own = source.with_suffix(".d") / f"{major}.out"
    check(source, major, own if own.exists() else source.with_suffix(".out"))


def test_texture_and_surface_references():
    check(RUNTIME / "cuda_11.d/references.cu", 11, RUNTIME / "cuda_11.d/references.out")
