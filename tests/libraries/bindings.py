"""The libraries through ctypes, on NumPy arrays in managed memory."""

import ctypes
import functools

import numpy as np

LETTERS = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}
TYPES = {"float32": 0, "float64": 1, "float16": 2, "int8": 3, "complex64": 4, "complex128": 5, "int32": 10}
random = np.random.default_rng(0)


def as_argument(value):
    """An integer of any width takes a whole register or stack slot, so no prototype is needed."""
    if isinstance(value, np.generic):
        value = np.array(value)
    if isinstance(value, np.ndarray):
        return value.ctypes.data_as(ctypes.c_void_p)
    return ctypes.c_int64(value) if isinstance(value, int) else value


class Library:
    """`library.Name(…)` calls a function, which must succeed, and waits for its work. A NumPy value goes by address."""

    def __init__(self, soname, prefix):
        self.file, self.prefix = ctypes.CDLL(soname), prefix

    def status(self, name, *arguments):
        return self.file[self.prefix + name](*map(as_argument, arguments))

    def start(self, name, *arguments):
        assert self.status(name, *arguments) == 0, name

    def call(self, name, *arguments):
        self.start(name, *arguments)
        cuda.start("DeviceSynchronize")

    def __getattr__(self, name):
        return functools.partial(self.call, name)

    def new(self, name, *arguments):
        """For a function whose first parameter receives a handle."""
        handle = np.array(0)
        self.start(name, handle, *arguments)
        return int(handle)


cuda = Library("libcudart.so.13", "cuda")
cublas, cublaslt = Library("libcublas.so.13", "cublas"), Library("libcublasLt.so.13", "cublasLt")
cufft, curand = Library("libcufft.so.12", "cufft"), Library("libcurand.so.10", "curand")
cusparse, cusolver = Library("libcusparse.so.12", "cusparse"), Library("libcusolver.so.12", "cusolverDn")
cusolversp, cusolverrf = (Library("libcusolver.so.12", prefix) for prefix in ("cusolverSp", "cusolverRf"))


def managed(values, dtype=None, order="F"):
    values = np.asarray(values, dtype)
    size = max(values.nbytes, 1)
    memory = (ctypes.c_char * size).from_address(cuda.new("MallocManaged", size, 1))
    array = np.ndarray(values.shape, values.dtype, memory, order=order)
    array[...] = values
    return array


def numbers(dtype, *shape):
    """Small integers, none of them 0."""
    real, imaginary = random.choice([-2, -1, 1, 2], (2, *shape))
    return managed(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def dominant(dtype, order):
    return managed(numbers(dtype, order, order) + 4 * order * np.eye(order), dtype)


def type_of(array):
    return TYPES[array.dtype.name]


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-4)
