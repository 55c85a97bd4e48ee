"""A kernel that misuses a texture or a surface gets a sticky error and a message, and the host lives on."""

import pytest
from harness import CASES, CUSIM, ENGINES, SOURCES, build, run

MISUSES = {
    "garbage": (700, "never created"),
    "unissued": (700, "never created"),
    "freed": (700, "illegal address"),
    "unmapped": (700, "illegal address"),
    "outside": (700, "outside a surface"),
    "misaligned": (716, "misaligned"),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("misuse", MISUSES)
def test_misuse_is_a_fault(misuse, engine):
    source = SOURCES / "texture_misuse.cu"
    variables = {"SOURCE": str(source), "CPATH": f"{CASES}/include"}
    folder = build("texture_misuse", 'nvcc -arch=sm_90 "$SOURCE" -o program', [source], variables)
    outcome = run(CUSIM, "run", "--engine", engine, folder / "program", misuse)
    status, cause = MISUSES[misuse]
    assert (outcome.status, outcome.output) == (0, f"{status}\n")
    assert cause in outcome.message
