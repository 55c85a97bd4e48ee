"""NVML, through NVIDIA's own Python package, and nvidia-smi."""

import re
import sys

import pytest
from harness import CUSIM, run

PRELUDE = """
import ctypes, os, uuid
from pynvml import *
cuda = ctypes.CDLL("libcuda.so.1")
def status(call, *arguments):
    try:
        call(*arguments)
    except NVMLError as error:
        return error.value
"""


def python(script, *options, **variables):
    outcome = run(CUSIM, "run", *options, "--", sys.executable, "-c", PRELUDE + script, variables=variables)
    assert outcome.status == 0, outcome.errors
    return outcome


def smi(*arguments, options=()):
    return run(CUSIM, "run", *options, "--", "nvidia-smi", *arguments)


def test_the_model_is_described_without_initializing_cuda():
    script = """
nvmlInit()
gpu = nvmlDeviceGetHandleByIndex(2)
memory = nvmlDeviceGetMemoryInfo(gpu, nvmlMemory_v2)
print(nvmlDeviceGetCount(), nvmlDeviceGetIndex(gpu), nvmlDeviceGetName(gpu), nvmlDeviceGetCudaComputeCapability(gpu))
print(memory.total >> 20, memory.free >> 20, memory.used, nvmlDeviceGetComputeRunningProcesses(gpu))
print(nvmlSystemGetCudaDriverVersion(), nvmlDeviceGetArchitecture(gpu) == NVML_DEVICE_ARCH_TURING)
print(cuda.cuDeviceGetCount(ctypes.byref(ctypes.c_int())))
"""
    outcome = python(script, "--device", "t4", "--devices", "3", "--memory", "2G")
    assert outcome.output == "3 2 Tesla T4 (7, 5)\n2048 2048 0 []\n13000 True\n3\n"
    assert not outcome.errors


def test_a_hidden_card_is_listed_and_use_is_charged_to_the_right_one():
    script = """
runtime = ctypes.CDLL("libcudart.so.13")
assert runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(64 << 20)) == 0
identifier, bus = ctypes.create_string_buffer(16), ctypes.create_string_buffer(16)
assert cuda.cuDeviceGetUuid_v2(identifier, 0) == cuda.cuDeviceGetPCIBusId(bus, 16, 0) == 0
nvmlInit()
by_uuid = nvmlDeviceGetHandleByUUID(f"GPU-{uuid.UUID(bytes=identifier.raw)}")
print(nvmlDeviceGetIndex(by_uuid), nvmlDeviceGetIndex(nvmlDeviceGetHandleByPciBusId(bus.value)))
cuda.cuCtxSetCurrent(None)
for gpu in map(nvmlDeviceGetHandleByIndex, range(nvmlDeviceGetCount())):
    users = [(user.pid == os.getpid(), user.usedGpuMemory >> 26) for user in nvmlDeviceGetComputeRunningProcesses(gpu)]
    print(nvmlDeviceGetMemoryInfo(gpu).used >> 26, users)
"""
    outcome = python(script, "--devices", "2", CUDA_VISIBLE_DEVICES="1")
    assert outcome.output == "1 1\n0 []\n1 [(True, 1)]\n"


def test_misuse_gets_the_statuses_that_nvidias_library_gave():
    script = """
nvmlInit()
gpu = nvmlDeviceGetHandleByIndex(0)
print(status(nvmlDeviceGetHandleByIndex, 1), status(nvmlDeviceGetName, None), status(nvmlDeviceGetMaxClockInfo, gpu, 9))
print(status(nvmlDeviceGetHandleByUUID, nvmlDeviceGetUUID(gpu)[:12]))
print(status(nvmlDeviceGetHandleByPciBusId, "junk"), status(nvmlDeviceGetHandleByPciBusId, "0000:EE:00.0"))
print(ctypes.CDLL("libnvidia-ml.so.1").nvmlDeviceGetName(gpu, ctypes.create_string_buffer(4), 4))
print(status(nvmlDeviceGetFanSpeed, gpu))
nvmlShutdown()
print(status(nvmlDeviceGetCount), status(nvmlShutdown))
"""
    outcome = python(script)
    assert outcome.output == "2 2 2\n6\n2 6\n7\n3\n1 1\n"
    assert "nvmlDeviceGetFanSpeed is not supported" in outcome.message


def test_the_table_says_that_the_gpus_are_simulated():
    outcome = smi(options=["--device", "rtx5090", "--devices", "2"])
    assert outcome.output.count("NVIDIA GeForce RTX 5090") == 2
    assert "simulated" in outcome.output
    assert "CUDA Version: 13.0" in outcome.output
    assert {len(line) for line in outcome.output.splitlines()[1:] if line} == {91}
    assert not outcome.errors


def test_a_listed_uuid_selects_its_gpu():
    lines = smi("-L", options=["--devices", "2"]).output.splitlines()
    identifier = re.fullmatch(r"GPU 1: NVIDIA H100 80GB HBM3 \(UUID: (GPU-[-0-9a-f]{36})\)", lines[1])[1]
    assert smi("-i", f"{identifier},0", "-L", options=["--devices", "2"]).output.splitlines() == lines[::-1]


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("csv", "name, compute_cap, memory.total [MiB], fan.speed [%]\nTesla T4, 7.5, 1024 MiB, [N/A]\n"),
        ("csv,noheader,nounits", "Tesla T4, 7.5, 1024, [N/A]\n"),
    ],
)
def test_queries(form, expected):
    query = "--query-gpu=gpu_name,compute_cap,memory.total,fan.speed"
    assert smi(query, f"--format={form}", options=["--device", "t4", "--memory", "1G"]).output == expected


def test_every_field_that_is_listed_can_be_queried():
    fields = smi("--help-query-gpu").output.split()
    outcome = smi(f"--query-gpu={','.join(fields)}", "--format=csv,noheader")
    assert len(outcome.output.split(", ")) == len(fields) > 1
    assert not outcome.errors


@pytest.mark.parametrize(
    ("argument", "status", "cause"),
    [
        ("--query-gpu=colour", 2, '"colour" is not a valid field'),
        ("--query-gpu=", 2, "name a field"),
        ("--format=xml", 2, '"xml" is not a format'),
        ("topo", 2, '"topo"'),
        ("--id=1", 6, "No devices were found"),
    ],
)
def test_a_mistake_is_named(argument, status, cause):
    outcome = smi(argument)
    assert outcome.status == status
    assert cause in outcome.output + outcome.errors
