"""What the front libraries export, and what a function that is not supported does."""

import re
import shutil
import sys

import pytest
from harness import SOURCES, run
from toolkits import BUILD, ROOT

LIBRARIES = BUILD / "lib/cusim"
RUNTIMES = ["libcudart.so.11.0", "libcudart.so.12", "libcudart.so.13"]


def exports(library):
    listing = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARIES / library).output
    return set(listing.split()) - {library}


def python(script, *arguments):
    return run(sys.executable, "-c", f"import ctypes, sys\n{script}", *arguments)


def test_the_driver_exports_what_nvidias_does():
    assert exports("libcuda.so.1") == set((SOURCES / "driver-exports.txt").read_text().split())


@pytest.mark.parametrize("library", RUNTIMES)
def test_a_runtime_exports_its_api_under_its_own_version(library):
    symbols = exports(library)
    assert {f"{name}@@{library}" for name in ("cudaMalloc", "cudaMemcpy_ptds", "__cudaRegisterFunction")} <= symbols
    assert all(symbol.lstrip("_").startswith("cuda") and symbol.endswith(f"@@{library}") for symbol in symbols)


@pytest.mark.parametrize("library", [*RUNTIMES, "libcuda.so.1", "libnvidia-ml.so.1"])
def test_a_front_has_nvidias_name(library):
    assert f"soname: [{library}]" in run("readelf", "--dynamic", LIBRARIES / library).output


def test_the_libraries_find_each_other_after_a_move(tmp_path):
    folder = shutil.copytree(LIBRARIES, tmp_path / "a folder", symlinks=True)
    script = """
address = ctypes.c_void_p()
runtime = ctypes.CDLL(sys.argv[1] + "/libcudart.so")
assert runtime.cudaGetDriverEntryPoint(b"cuInit", ctypes.byref(address), ctypes.c_uint64(0), None) == 0
assert address.value == ctypes.cast(ctypes.CDLL(sys.argv[1] + "/libcuda.so").cuInit, ctypes.c_void_p).value
print(open("/proc/self/maps").read())
"""
    outcome = python(script, folder)
    assert f"{folder}/libcusim.so" in outcome.output, outcome.errors
    assert str(LIBRARIES) not in outcome.output


def test_a_gap_says_its_name_once_and_becomes_the_last_error():
    script = "c = ctypes.CDLL(sys.argv[1]); print(c.cudaGLSetGLDevice(0), c.cudaGLSetGLDevice(0), c.cudaGetLastError())"
    outcome = python(script, LIBRARIES / "libcudart.so.13")
    assert outcome.output == "801 801 801\n"
    assert "cudaGLSetGLDevice is not supported: graphics interop" in outcome.message


def test_two_runtimes_share_a_device_and_keep_their_own_errors():
    script = """
old, new = map(ctypes.CDLL, sys.argv[1:])
pointer = ctypes.c_void_p()
print(old.cudaMalloc(ctypes.byref(pointer), ctypes.c_size_t(8)), new.cudaFree(pointer), old.cudaFree(pointer))
print(new.cudaGetLastError(), old.cudaGetLastError())
"""
    assert python(script, LIBRARIES / RUNTIMES[0], LIBRARIES / RUNTIMES[2]).output == "0 0 1\n0 1\n"


def test_a_runtime_function_that_counts_as_implemented_rests_on_no_gap_in_the_driver():
    gaps = set(re.findall(r'GAP\("(\w+)"', (BUILD / "src/api/generated/driver13/entry_points.c").read_text()))
    sources = "".join(path.read_text() for path in (ROOT / "src/runtime").glob("*.c"))
    called = set(re.findall(r"\bcu[A-Z]\w+", sources))
    assert gaps
    assert called
    assert not called & gaps
