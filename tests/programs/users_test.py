"""People whom cusim must serve. Each gets the real driver's status and, with an error, one message that helps."""

import random
import re

import pytest
import toolkits
from harness import CASES, CUSIM, ENGINES, SOURCES, Outcome, build, run

CORE = CASES / "core"
LANES = "lane 0 has 1.25\nlane 1 has 2.50\n"
NVCC_WITHOUT_CUSIM = 'env -u NVCC_APPEND_FLAGS "$CUDA_HOME/bin/nvcc"'


def program(name, command, *sources, toolkit=None):
    """Builds with a command that lacks only its sources, and returns the program."""
    variables = {f"SOURCE{index}": str(source) for index, source in enumerate(sources)}
    script = " ".join([command, *(f'"${variable}"' for variable in variables), "-o", name])
    variables |= {"CPATH": f"{CASES}/include:{sources[-1].parent}"}
    return build(f"users/{name}", script, sources, variables, toolkit) / name


def driver_program(name, source, flags=""):
    return program(name, f"cc {flags} -Wl,--no-as-needed -lcuda", source)


def recording(case):
    return (CORE / f"{case}.out").read_text().removesuffix("[exit 0]\n")


@pytest.fixture
def blackwell_ptx(tmp_path):
    path = tmp_path / "report.ptx"
    path.write_text((CORE / "ptx_vprintf.d/report.ptx").read_text().replace("sm_90", "sm_120"))
    return path


@pytest.fixture(params=["12.9", "13.0"])
def loader(request):
    headers = toolkits.from_wheels("headers", "12.9") if request.param == "12.9" else toolkits.default()
    return driver_program(f"load-{request.param}", SOURCES / "load.c", f"-I'{headers}/include'")


@pytest.mark.parametrize("engine", ENGINES)
def test_c_runs_blackwell_ptx(loader, blackwell_ptx, engine):
    outcome = run(CUSIM, "run", "--device", "rtx5090", "--engine", engine, loader, blackwell_ptx)
    assert outcome == Outcome(0, f"load 0\nlaunch 0\n{LANES}synchronize 0\n", "")


def test_blackwell_ptx_on_an_h100_names_a_model_that_takes_it(loader, blackwell_ptx):
    outcome = run(CUSIM, "run", loader, blackwell_ptx)
    assert outcome.output == "load 218\n"
    assert "--device rtx5090" in outcome.message
    assert run(CUSIM, "run", loader, blackwell_ptx, variables={"CUSIM_QUIET": "1"}) == Outcome(0, "load 218\n", "")


def test_rust_runs_blackwell_ptx(blackwell_ptx):
    twin = program("twin", "rustc --edition 2021", CORE / "ptx_vprintf_rust.rs")
    outcome = run(CUSIM, "run", "--device", "rtx5090", twin, blackwell_ptx)
    assert outcome == Outcome(0, recording("ptx_vprintf_rust"), "")
    assert "--device rtx5090" in run(CUSIM, "run", twin, blackwell_ptx).messages[0]


def test_a_first_version_context_is_told_what_to_bind(blackwell_ptx):
    binding = driver_program("binding", CORE / "ptx_legacy_context.c")
    outcome = run(CUSIM, "run", "--device", "rtx5090", binding, blackwell_ptx)
    assert outcome.output == recording("ptx_legacy_context")
    assert "cuCtxCreate_v2" in outcome.messages[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_function_pointer_from_another_file_needs_rdc(engine):
    sources = CORE / "function_pointer_rdc.cu", CORE / "function_pointer_rdc.d/activations.cu"
    outcome = run(CUSIM, "run", "--engine", engine, program("pointers", "nvcc -arch=sm_90", *sources))
    first, second = outcome.output.splitlines()
    assert first == recording("function_pointer_rdc").splitlines()[0]
    assert re.search(r"returned 7\d\d$", second)
    for word in ("function_pointer_rdc.cu", "activations.cu", "-rdc=true"):
        assert word in outcome.message


def test_copying_from_a_function_is_told_to_use_a_pointer_variable():
    outcome = run(CUSIM, "run", program("symbol", "nvcc -arch=sm_90", CORE / "function_pointer_symbol.cu"))
    assert outcome.output == recording("function_pointer_symbol")
    assert "__device__ pointer variable" in outcome.messages[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_pool_on_pascal(pascal_toolkit, engine):
    command = "nvcc -arch=sm_61 -Wno-deprecated-gpu-targets"
    pool = program("pool", command, CORE / "pool_posix_fd.cu", toolkit=pascal_toolkit)
    outcome = run(CUSIM, "run", "--device", "gtx1080", "--engine", engine, pool)
    assert outcome == Outcome(0, recording("pool_posix_fd"), "")


@pytest.mark.parametrize(
    ("name", "flags", "status"),
    [
        ("wrong_target", "-cudart shared -gencode arch=compute_100,code=compute_100", 209),
        ("no_ptx", "-cudart shared -gencode arch=compute_90,code=sm_90", 209),
        ("static_runtime", "-arch=sm_90", 801),
    ],
)
def test_the_flags_that_a_message_advises_mend_the_program(name, flags, status):
    outcome = run(CUSIM, "run", program(name, f"{NVCC_WITHOUT_CUSIM} {flags}", SOURCES / "answer.cu"))
    assert outcome.output == f"status {status}\n"
    advice = re.search(r"(-(gencode \S+|arch=\S+|cudart shared|lineinfo)\b ?)+", outcome.message)[0]
    mended = program(f"{name}_mended", f"{NVCC_WITHOUT_CUSIM} {flags} {advice}", SOURCES / "answer.cu")
    assert run(CUSIM, "run", mended) == Outcome(0, "42 on sm_90\n", "")


def test_the_library_that_embeds_the_static_runtime_is_named():
    command = f"{NVCC_WITHOUT_CUSIM} -arch=sm_90 -shared -Xcompiler -fPIC"
    library = program("libembeds.so", command, SOURCES / "answer.cu")
    assert str(library) in run(CUSIM, "run", program("host", "cc", library)).message


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("target", ["nowhere", "stack", "heap", "cusim"])
def test_a_fault_is_sticky_and_explained_and_harms_nothing(target, engine):
    source = SOURCES / "fault.cu"
    line = source.read_text().partition("// The fault.")[0].count("\n") + 1
    outcome = run(CUSIM, "run", "--engine", engine, program("fault", "nvcc -arch=sm_90", source), target)
    assert (outcome.status, outcome.output) == (0, "synchronize 700\nallocate 700\nthe host lives on with 5 and 5\n")
    address = outcome.errors.split()[0]
    for fact in ("scribble", r"block \(2, ?0, ?0\)", r"thread \(37, ?0, ?0\)", f"0x{address}", f"fault.cu:{line}"):
        assert re.search(fact, outcome.message)


@pytest.mark.parametrize("form", ["ptx", "fatbin", "cubin"])
def test_damaged_modules_get_a_status(form, tmp_path):
    whole = program(f"answer.{form}", f"nvcc -arch=sm_90 -{form}", SOURCES / "answer.cu").read_bytes()
    chance = random.Random(1)
    # PTX is still a module when it is cut between its functions.
    start, end = (whole.index(b".entry"), whole.rindex(b"ret;")) if form == "ptx" else (0, len(whole) // 2)
    refused = [whole[:length] for length in range(start, end, 1 + (end - start) // 50)]
    refused += [whole[:kept] + chance.randbytes(len(whole)) for kept in (0, 4, 16, 64)]
    mangled = [bytes(chance.randrange(256) if chance.random() < 0.002 else byte for byte in whole) for _ in range(100)]
    paths = []
    for index, content in enumerate([*refused, *mangled, whole]):
        paths.append(tmp_path / str(index))
        paths[-1].write_bytes(content)
    outcome = run(CUSIM, "run", driver_program("load", SOURCES / "load.c"), *paths)
    statuses = outcome.output.splitlines()
    assert (outcome.status, len(statuses), statuses[-1]) == (0, len(paths), "load 0")
    assert "load 0" not in statuses[: len(refused)]


def test_a_short_program_hears_nothing_and_neither_loads_nor_starts_llvm(copied_cusim, tmp_path):
    vector_add = program("vector_add", "nvcc", CORE / "vector_add.cu")
    compiler = copied_cusim.parents[1] / "lib/cusim/cusim-compiler"
    compiler.write_text('#!/bin/sh\n: >"$0.started"\n')
    started = compiler.with_suffix(".started")

    variables = {"CUSIM_CACHE": "off", "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
    assert run(copied_cusim, "run", vector_add, variables=variables) == Outcome(0, recording("vector_add"), "")
    loaded = "".join(log.read_text() for log in tmp_path.glob("loaded.*"))
    assert "libcusim.so" in loaded
    assert "libLLVM" not in loaded
    assert not started.exists()

    # Asked for, the compiler does start. Its failure costs only speed.
    outcome = run(copied_cusim, "run", "--engine", "jit", vector_add, variables={"CUSIM_CACHE": "off"})
    assert (outcome.status, outcome.output) == (0, recording("vector_add"))
    assert started.exists()
