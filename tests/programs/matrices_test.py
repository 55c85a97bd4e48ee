"""Matrix instructions for which there is no recording, against the host."""

import pytest
from harness import CUSIM, SOURCES, build, run


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
def test_narrow_floats_block_scaling_and_byte_moves(engine):
    source = SOURCES / "blackwell_matrices.cu"
    script = 'nvcc -gencode arch=compute_120a,code=compute_120a "$SOURCE" -o program'
    folder = build("blackwell_matrices", script, [source], {"SOURCE": str(source)})
    outcome = run(CUSIM, "run", "--device", "rtx5090", "--engine", engine, folder / "program")
    assert (outcome.status, outcome.errors) == (0, "")
    assert [line.split(": ")[1] for line in outcome.output.splitlines()] == ["0 wrong"] * 6
