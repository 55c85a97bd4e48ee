"""A program with two devices, alone and as the ranks of an MPI job."""

import pytest
from harness import CASES, CUSIM, ENGINES, SOURCES, build, run

OPTIONS = ["--devices", "2", "--memory", "256M"]
FIRST, SECOND = (30 * sum(range(start, start + 1000)) for start in (0, 1000))


def peers(name, flags=""):
    source = SOURCES / "peers.cu"
    variables = {"SOURCE": str(source), "CPATH": str(CASES / "include")}
    return build(name, f'nvcc {flags} "$SOURCE" -o peers', [source], variables) / "peers"


@pytest.mark.parametrize("engine", ENGINES)
def test_peer_copies_access_and_events(engine):
    outcome = run(CUSIM, "run", *OPTIONS, "--engine", engine, peers("peers"))
    assert (outcome.output, outcome.errors) == (f"{FIRST}\n", "")


def test_each_rank_has_its_own_devices():
    program = peers("peers-mpi", "-DWITH_MPI -ccbin mpicxx")
    mpirun = ["mpirun", "-n", "2", "--oversubscribe", "--allow-run-as-root"]
    outcome = run(CUSIM, "run", *OPTIONS, "--", *mpirun, program)
    expected = [f"rank 0: {FIRST} of {FIRST + SECOND}", f"rank 1: {SECOND} of {FIRST + SECOND}"]
    assert sorted(outcome.output.splitlines()) == expected, outcome.errors
    assert (outcome.status, outcome.messages) == (0, [])
