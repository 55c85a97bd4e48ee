"""Calls each function of a library with arguments drawn at random, most of them wrong. Prints those that crash.

Each function has a process of its own, since a bad address makes the device fail for good.
"""

import functools
import os
import re
import sys
from ctypes import c_double, c_float
from pathlib import Path
from random import Random

import bindings
import numpy as np
from bindings import as_argument, cublas, cuda, cufft, curand, cusolver, cusolverrf, cusolversp, cusparse, managed

GENERATED = Path(os.environ["CUSIM_BUILD"], "src/libraries/generated")
ROOM = 4096


def xt_handle():
    handle = cublas.new("XtCreate")
    cublas.XtDeviceSelect(handle, 1, np.int32(0))
    return handle


def identity():
    """The values, offsets and columns of a sparse matrix of order 3."""
    return managed(np.ones(3)), managed(range(4), np.int32), managed(range(3), np.int32)


def factored(method, place):
    handle, info = cusolversp.new("Create"), cusolversp.new(f"CreateCsr{method}Info{place}")
    sizes, general, arrays = (3,) * (3 if method == "qr" else 2), cusparse.new("CreateMatDescr"), identity()
    head, room = (handle, *sizes, general, *arrays), managed(np.zeros(ROOM))
    cusolversp.call(f"Xcsr{method}Analysis{place}", *head[:-3], *arrays[1:], info)
    cusolversp.call(f"Dcsr{method}BufferInfo{place}", *head, info, room, room)
    if method == "qr":
        cusolversp.call(f"DcsrqrSetup{place}", *head, c_double(0), info)
        head = (handle, *sizes, None, None)
    cusolversp.call(f"Dcsr{method}Factor{place}", *head, info, *[c_double(1)] * (method == "lu"), room)
    return info


def series():
    handle, (values, offsets, columns) = cusolverrf.new("Create"), identity()
    cusolverrf.SetupHost(3, *(3, offsets, columns, values) * 3, columns, columns, handle)
    cusolverrf.Analyze(handle)
    return handle


def objects(memory):
    """How to make one of each type that the libraries take by handle."""
    return {
        r"cublas(Lt)?Handle_t": lambda: cublas.new("Create_v2"),
        "cublasXtHandle_t": xt_handle,
        "cufftHandle": lambda: cufft.new("Plan1d", 4, 0x29, 1),
        "curandGenerator_t": lambda: curand.new("CreateGenerator", 161),
        "cusolverDnHandle_t": lambda: cusolver.new("Create"),
        "cusolverSpHandle_t": lambda: cusolversp.new("Create"),
        "cusolverRfHandle_t": series,
        **{
            f"csr{method}Info{place}_t": functools.partial(factored, method, place)
            for method in ("lu", "qr", "chol")
            for place in ("", "Host")
        },
        "(syevj|gesvdj)Info_t": lambda: cusolver.new("CreateSyevjInfo"),
        "cusparseHandle_t": lambda: cusparse.new("Create"),
        "cusparseMatDescr_t": lambda: cusparse.new("CreateMatDescr"),
        r"cusparse\w*Sp(Mat|Vec)Descr_t": lambda: cusparse.new(
            "CreateCsr", 2, 2, 1, memory, memory, memory, 2, 2, 0, 0
        ),
        r"cusparse\w*Dn(Mat|Vec)Descr_t": lambda: cusparse.new("CreateDnMat", 2, 2, 2, memory, 0, 1),
        r"cusparseSp\w+Descr_t|\w+2Info_t": lambda: cusparse.new("SpGEMM_createDescr"),
    }


def draw(random, parameter, memory):
    for pattern, make in objects(memory).items():
        if re.fullmatch(rf"(const )?({pattern}) \w+", parameter):
            return make() if random.random() < 0.97 else None
    if "*" in parameter or re.search(r"(Desc|Layout|Preference|Info|Params|Infos|Distribution|Descr)_t", parameter):
        return memory if random.random() < 0.93 else None
    if "Stream_t" in parameter:
        return None
    if real := {"float": c_float, "double": c_double}.get(parameter.removeprefix("const ").split()[0]):
        return real(random.choice([0, 1, -1, np.nan]))
    if "char " in parameter:
        return ord(random.choice("NNTLUASOx"))
    if re.search(r"\bcu\w+ ", parameter):
        return random.choice([0] * 12 + [1] * 4 + [2, 4, 99, -1])
    return random.choice([3] * 10 + [0, 1, 1, 2, 4, -1])


def misuse(function, parameters, calls):
    random, memory = Random(repr(parameters)), managed(np.zeros(ROOM, np.int32))
    for _ in range(calls):
        memory[:] = random.choice([0, 0, 1, np.minimum(np.arange(ROOM), 3)])
        function(*(as_argument(draw(random, parameter, memory)) for parameter in parameters))
        if cuda.status("DeviceSynchronize"):
            return


def main(prefix, calls):
    library = getattr(bindings, prefix.lower())
    source = (GENERATED / prefix / "front.c").read_text()
    functions = re.findall(rf"\b({prefix}\w+)\((.*?)\) \{{", source)
    for name, parameters in functions:
        if not os.fork():
            misuse(library.file[name], [] if parameters == "void" else parameters.split(", "), int(calls))
            os._exit(0)
        if status := os.wait()[1]:
            print(f"{name} ended with status {status:#x}", flush=True)
    print(f"{len(functions)} functions")


main(*sys.argv[1:])
