"""cusim trace, and CUSIM_TRACE without the command."""

import collections
import json
import re
import signal
import subprocess

import pytest
from harness import CUSIM, SOURCES, build, environment, run
from toolkits import BUILD

LIBRARIES = BUILD / "lib/cusim"
LINE = re.compile(r"(\[(pid \d+|thread \d+|pid \d+ thread \d+)\] )?(    )*\w.*\) --> \w+")
# What each kind of event in a timeline needs, besides a name, a place and a time.
PHASES = {"M": "args", "X": "dur", "C": "args", "s": "cat id", "f": "cat id bp", "b": "cat id", "e": "cat id"}


@pytest.fixture(scope="module")
def built():
    script = """
        nvcc -g -O2 -arch=sm_90 "$FOLDER/streams.cu" -o streams
        cc -g "$FOLDER/traced.c" -o traced -lcuda -pthread && cc "$FOLDER/traced.c" -o plain -lcuda -pthread
        mkdir other && cc -shared -fPIC "$FOLDER/other_driver.c" -o other/libcuda.so.1 -Wl,--no-as-needed -lcuda
    """
    sources = [SOURCES / name for name in ("streams.cu", "traced.c", "other_driver.c")]
    return build("traced", "set -e" + script, sources, {"FOLDER": str(SOURCES)})


def lines(text):
    """Without cusim's messages, and with one spelling for every real address."""
    kept = (line for line in text.splitlines() if not line.startswith("cusim: "))
    return [re.sub(r"0x[0-9a-f]{9,}", "ADDRESS", line) for line in kept]


def trace(*arguments, **options):
    return run(CUSIM, "trace", *arguments, **options)


def source_line(name, words):
    numbered = enumerate((SOURCES / name).read_text().splitlines(), 1)
    return f"{SOURCES / name}:{next(number for number, line in numbered if words in line)}"


def test_runtime_calls(built):
    outcome = trace(built / "streams")
    assert (outcome.status, outcome.output) == (0, "0.1\n")
    assert [line.removesuffix(" --> cudaSuccess") for line in lines(outcome.errors)] == [
        "cudaStreamCreate(pStream=stream 1)",
        "cudaStreamCreateWithFlags(pStream=stream 2, flags=cudaStreamNonBlocking)",
        "cudaEventCreateWithFlags(event=event 1, flags=cudaEventDisableTiming|cudaEventBlockingSync)",
        "cudaMallocAsync(devPtr=ADDRESS, size=4096, hStream=stream 1)",
        "fill<float><<<(4,1,1), (256,1,1), 0, stream 1>>>(ADDRESS, 1024, 0.1)",
        "cudaEventRecord(event=event 1, stream=stream 1)",
        "cudaStreamWaitEvent(stream=stream 2, event=event 1, flags=cudaEventWaitDefault)",
        "cudaMemcpyAsync(dst=ADDRESS, src=ADDRESS, count=4, kind=cudaMemcpyDeviceToHost, stream=stream 2)",
        "cudaFreeAsync(devPtr=ADDRESS, hStream=stream 2)",
        "cudaStreamSynchronize(stream=stream 2)",
    ]


def test_driver_calls_come_in_order_with_the_programs_own_output(built):
    assert [line.removesuffix(" --> CUDA_SUCCESS") for line in lines(trace(built / "traced").errors)[-6:]] == [
        "cuMemAlloc(dptr=ADDRESS, bytesize=4)",
        "cuLaunchKernelEx(config={gridDimX=1, gridDimY=1, gridDimZ=1, blockDimX=1, blockDimY=1, blockDimZ=1, "
        "sharedMemBytes=0, hStream=stream per-thread, attrs=[{id=CU_LAUNCH_ATTRIBUTE_PRIORITY, value={priority=-1}}], "
        "numAttrs=1}, f=store, kernelParams=NULL, extra=[ADDRESS, 42])",
        "cuMemcpyDtoH(dstHost=ADDRESS, srcDevice=ADDRESS, ByteCount=4)",
        "cuPointerGetAttribute(data=CU_MEMORYTYPE_DEVICE, attribute=CU_POINTER_ATTRIBUTE_MEMORY_TYPE, ptr=ADDRESS)",
        "between calls",
        "cuMemFree(dptr=ADDRESS)",
    ]


def test_driver_calls_beneath_a_chosen_call(built):
    first, *beneath = lines(trace("--driver", "--only", "^cudaMemcpy", built / "streams").errors)
    assert first.startswith("cudaMemcpyAsync(")
    assert all(line.startswith("    cu") for line in beneath)
    assert beneath[-1].startswith("    cuMemcpy")


def test_only_matches_kernels(built):
    assert [
        line.partition("<<<")[::2] for line in lines(trace("--only", "short", built / "streams", "graph").errors)
    ] == [("fill<short>", "(1,1,1), (1,1,1), 0, stream 1>>>(NULL, 0, -2) --> cudaSuccess")]


def test_errors_name_the_users_line_through_wrappers_and_stubs(built):
    assert lines(trace("--errors", built / "streams", "mistakes").errors) == [
        "cudaMalloc(devPtr=?, size=18446744073709551615) --> cudaErrorMemoryAllocation at "
        + source_line("streams.cu", "too much"),
        "fill<float><<<(1,1,1), (2048,1,1), 0, stream 0>>>(NULL, 1024, 1.0) --> cudaErrorInvalidValue at "
        + source_line("streams.cu", "too wide"),
    ]


def test_errors_without_debugging_information(built):
    first = lines(trace("--errors", built / "plain", "misuse").errors)[0]
    assert first.endswith("CUDA_ERROR_NOT_FOUND in misuse (build with -g for the line)")


def test_odd_names_and_wild_pointers(built, tmp_path):
    outcome = trace("--json", tmp_path / "calls", "--output", tmp_path / "lines", built / "traced", "misuse")
    assert (outcome.status, "-->" in outcome.errors) == (0, False)
    assert [line.partition(" --> CUDA_ERROR_")[0] for line in lines((tmp_path / "lines").read_text())[5:]] == [
        r'cuModuleGetFunction(hfunc=?, hmod=module 1, name="a \"b\"\n\u001B[2J\\xff")',
        "cuModuleGetFunction(hfunc=?, hmod=NULL, name=0x10)",
        "cuLaunchKernel(f=store, gridDimX=0, gridDimY=1, gridDimZ=1, blockDimX=1, blockDimY=1, blockDimZ=1, "
        "sharedMemBytes=0, hStream=0x10, kernelParams=0x10, extra=NULL)",
        "cuGraphAddEmptyNode(phGraphNode=?, hGraph=NULL, dependencies=0x10, numDependencies=1000)",
        "cuEventCreate(phEvent=?, Flags=CU_EVENT_DISABLE_TIMING|0x100)",
    ]
    calls = [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]
    assert [(call["version"], call["failed"]) for call in calls] == [(1, False)] * 5 + [(1, True)] * 5
    assert calls[5]["arguments"] == {"hfunc": "?", "hmod": "module 1", "name": {"string": 'a "b"\n\x1b[2J\\xff'}}


@pytest.mark.parametrize("command", [[CUSIM, "trace"], [CUSIM, "run", "env", "CUSIM_TRACE=1"]])
def test_threads_and_processes_say_whose_line_it_is(built, command):
    printed = lines(run(*command, built / "traced", "crowd").errors)
    assert all(LINE.fullmatch(line) for line in printed)
    owners = (re.sub(r"\d+", "N", line.partition("cu")[0]) for line in printed if "cuDeviceGetCount" in line)
    assert collections.Counter(owners) == dict.fromkeys(["", "[thread N] ", "[pid N] ", "[pid N thread N] "], 50)


def test_summary(built):
    heading, *rows = (line.split() for line in lines(trace("--summary", built / "streams", "mistakes").errors))
    assert heading[:2] == ["calls", "errors"]
    assert {row[-1]: row[:2] for row in rows}["fill<float><<<>>>"] == ["2", "1"]


def test_preloaded_driver(built, tmp_path):
    variables = {"CUSIM_TRACE": "1", "LD_PRELOAD": str(LIBRARIES / "libcuda.so")}
    alone = run(built / "traced", variables=variables)
    assert (alone.output, lines(alone.errors)) == ("42\n", lines(trace(built / "traced").errors))
    variables |= {"CUSIM_TRACE_ERRORS": "1", "CUSIM_TRACE_ONLY": "Event", "CUSIM_TRACE_OUTPUT": "lines"}
    run(built / "traced", "misuse", variables=variables, folder=tmp_path)
    [line] = lines((tmp_path / "lines").read_text())
    assert line.endswith(source_line("traced.c", "cuEventCreate"))


def test_a_killed_program_leaves_its_trace(built, tmp_path):
    outcome = trace("--timeline", tmp_path / "timeline", built / "traced", "die")
    assert outcome.status == -signal.SIGKILL
    assert len(lines(outcome.errors)) == 6
    assert lines(outcome.errors)[-1] == "cuOccupancyMaxPotentialBlockSize(...) --> unfinished"
    assert len(Timeline(tmp_path / "timeline").slices) == 6


def test_input_status_and_signals_are_the_programs():
    outcome = trace("sh", "-c", "cat; exit 7", text="words")
    assert (outcome.status, outcome.output, outcome.errors) == (7, "words", "")
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.1; done"
    with subprocess.Popen([CUSIM, "trace", "sh", "-c", script], stdout=subprocess.PIPE, env=environment()) as command:
        command.stdout.readline()
        command.terminate()
    assert command.returncode == 9


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--output", "missing/lines"], "cannot write to missing/lines: No such file"),
        (["--json", "."], "cannot write to .: Is a directory"),
        (["--json", "twice", "--timeline", "./twice"], "named for two reports"),
        (["--only", "("], "not a regular expression"),
        (["--forward", "--forward-to", "./absent.so"], "cannot forward calls to ./absent.so"),
    ],
)
def test_mistakes_are_reported_before_the_program_starts(tmp_path, options, complaint):
    outcome = trace(*options, "echo", "started", folder=tmp_path)
    assert (outcome.status, outcome.output) == (2, "")
    assert complaint in outcome.message


def test_a_full_disk_is_reported(built):
    outcome = trace("--output", "/dev/full", built / "traced")
    assert (outcome.status, outcome.output) == (1, "42\n")
    assert "/dev/full is incomplete: No space left" in outcome.message


class Timeline:
    """Holds a file to the rules of the Trace Event Format."""

    def __init__(self, path):
        document = json.loads(path.read_text())
        assert document["version"] == 1
        self.events = collections.defaultdict(list)
        for event in document["traceEvents"]:
            assert {"name", "pid", "tid", "ts", *PHASES[event["ph"]].split()} <= event.keys()
            event["start"], event["end"] = round(event["ts"] * 1000), round((event["ts"] + event.get("dur", 0)) * 1000)
            assert 0 <= event["start"] <= event["end"]
            self.events[event["ph"]].append(event)
        self.tracks = {event["tid"]: event["args"]["name"] for event in self.events["M"]}
        self.slices = self.events["X"]
        for a in self.slices:
            assert not [
                b for b in self.slices if a["tid"] == b["tid"] and a["start"] < b["start"] < a["end"] < b["end"]
            ]
        self.arrows = [(self.enclosing(start), self.enclosing(end)) for start, end in self.pairs("s", "f")]

    def pairs(self, first, second):
        starts, ends = ({event["id"]: event for event in self.events[phase]} for phase in (first, second))
        assert starts.keys() == ends.keys()
        assert all(starts[key]["start"] <= ends[key]["start"] for key in starts)
        return [(starts[key], ends[key]) for key in starts]

    def enclosing(self, point):
        around = (s for s in self.slices if s["tid"] == point["tid"] and s["start"] <= point["start"] <= s["end"])
        return max(around, key=lambda found: found["start"])["name"]

    def track(self, name):
        return [s["name"] for s in sorted(self.slices, key=lambda s: s["start"]) if self.tracks[s["tid"]] == name]


def test_timeline_of_two_streams(built, tmp_path):
    assert trace("--timeline", tmp_path / "timeline", built / "streams", "graph").output == "0.1\n"
    timeline = Timeline(tmp_path / "timeline")
    assert timeline.track("device 0 stream 1") == ["allocate", "fill<float>", "record event", *["graph boundary"] * 2]
    assert timeline.track("device 0 stream 2") == ["wait for event", "copy device to host", "free"]
    assert timeline.track("device 0 graph lane 1") == ["fill<short>"]
    assert timeline.track("main thread")[3:5] == ['a "quoted"\nrange \\xff', "cudaMallocAsync"]
    assert [start["name"] for start, _ in timeline.pairs("b", "e")] == ["wide é"]
    assert set(timeline.arrows) >= {
        ("cudaLaunchKernel", "fill<float>"),
        ("cudaMemcpyAsync", "copy device to host"),
        ("record event", "wait for event"),
        ("cudaGraphLaunch", "graph boundary"),
    }
    for counter in ("device 0 memory", "pool 1 memory"):
        assert [event["args"]["bytes"] for event in timeline.events["C"] if event["name"] == counter] == [4096, 0]


def test_forwarding_to_our_own_driver_changes_nothing(built):
    forwarded = trace("--forward", "--forward-to", LIBRARIES / "libcuda.so.1", built / "traced")
    assert (forwarded.output, lines(forwarded.errors)) == ("42\n", lines(trace(built / "traced").errors))


@pytest.mark.parametrize("preloaded", [False, True])
def test_the_driver_on_the_search_path_does_the_work(built, preloaded):
    variables = {"LD_LIBRARY_PATH": str(built / "other")}
    if preloaded:
        variables |= {"CUSIM_FORWARD": "1", "CUSIM_TRACE": "1", "LD_PRELOAD": str(LIBRARIES / "libcuda.so")}
    command = [] if preloaded else [CUSIM, "trace", "--forward"]
    outcome = run(*command, built / "traced", variables=variables)
    assert outcome.output == "42\n"
    assert lines(outcome.errors)[-1] == "cuMemFree(dptr=ADDRESS) --> CUDA_ERROR_ECC_UNCORRECTABLE"
    private = run(*command, built / "traced", "private", variables=variables)
    assert private.output == "0 the table for 'made up'\n"
    assert "cuGetExportTable" not in private.errors


def test_forwarding_without_a_driver(built):
    if "libcuda.so.1" in run("/sbin/ldconfig", "-p").output:
        pytest.skip("this machine has a real driver")
    variables = {"LD_LIBRARY_PATH": ""}
    outcome = trace("--forward", built / "traced", variables=variables)
    assert (outcome.status, "no real driver" in outcome.message) == (2, True)
    variables |= {"CUSIM_FORWARD": "1", "LD_PRELOAD": str(LIBRARIES / "libcuda.so")}
    outcome = run(built / "traced", variables=variables)
    assert (outcome.status, "no real driver" in outcome.message) == (3, True)


def test_a_kernel_that_cannot_be_loaded_still_shows_its_arguments(built):
    [line] = lines(trace("--device", "t4", "--only", "fill", built / "streams").errors)
    assert line.endswith(">>>(ADDRESS, 1024, 0.1) --> cudaErrorNoKernelImageForDevice")
