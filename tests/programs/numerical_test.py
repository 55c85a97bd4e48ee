"""cuBLAS and its kin as users meet them: their names in both releases, their gaps, bad arguments, and the trace."""

import sys

import pytest
from harness import CUSIM, Outcome, run
from toolkits import BUILD, ROOT

FOLDER = ROOT / "tests/libraries"
VARIABLES = {"PYTHONPATH": str(FOLDER), "CUSIM_BUILD": str(BUILD), "OPENBLAS_NUM_THREADS": "1"}


def python(script, command="run"):
    source = f"from ctypes import *\nfrom bindings import *\n{script}"
    return run(CUSIM, command, "--", sys.executable, "-B", "-c", source, variables=VARIABLES)


@pytest.mark.parametrize(
    ("name", "majors"),
    [("cublas", (12, 13)), ("cublasLt", (12, 13)), ("cufft", (11, 12)), ("cusolver", (11, 12))],
)
def test_a_library_has_the_version_of_its_name(name, majors):
    script = f"""major = c_int()
for version in {majors}:
    CDLL(f"lib{name}.so.{{version}}").{name}GetProperty(0, byref(major))
    print(major.value)"""
    assert python(script) == Outcome(0, "{}\n{}\n".format(*majors), "")


@pytest.mark.parametrize(
    ("library", "function", "status"),
    [
        ("cublas", "cublasUint8gemmBias", 15),
        ("cublaslt", "cublasLtLoggerOpenFile", 15),
        ("cufft", "cufftXtSetCallback", 16),
        ("cusparse", "cusparseHpruneDense2csr", 10),
        ("cusolver", "cusolverDnLoggerOpenFile", 9),
    ],
)
def test_a_gap_says_its_name_once(library, function, status):
    outcome = python(f"print({library}.file.{function}(), {library}.file.{function}())")
    assert outcome.output == f"{status} {status}\n"
    assert f"{function} is not supported" in outcome.message


@pytest.mark.parametrize("library", ["cublas", "cublasLt", "cufft", "curand", "cusparse", "cusolver"])
def test_no_argument_makes_a_function_print_or_crash(library):
    outcome = run(
        CUSIM, "run", "--", sys.executable, "-B", FOLDER / "bad_arguments.py", library, "12", variables=VARIABLES
    )
    count, *rest = outcome.output.split()
    assert rest == ["functions"], outcome.output
    assert int(count) > 0


def test_the_trace_shows_a_call_with_its_arguments():
    script = "cublas.Sscal_v2(cublas.new('Create_v2'), 4, np.float32(2), numbers(np.float32, 4), 1)"
    (line,) = (line for line in python(script, "trace").errors.splitlines() if line.startswith("cublasSscal"))
    assert "n=4, " in line
    assert line.endswith("incx=1) --> CUBLAS_STATUS_SUCCESS")
