"""cuFFT on several GPUs against NumPy: what each GPU's piece holds before and after a transform."""

from ctypes import POINTER, Structure, c_int, c_size_t, c_void_p

import numpy as np
import pytest
from bindings import cuda, cufft, random

Z2Z, D2Z, Z2D, FORWARD, INVERSE = 0x69, 0x6A, 0x6C, -1, 1
INPUT, OUTPUT, NATURAL, SHUFFLED, INPUT_SHUFFLED = range(5)
TO_DEVICE, TO_HOST, BETWEEN_DEVICES = range(3)
INVALID_PLAN, INVALID_VALUE = 1, 4


class Pieces(Structure):
    _fields_ = (("_", c_int), ("count", c_int), ("gpus", c_int * 64), ("data", c_void_p * 64), ("size", c_size_t * 64))


class Descriptor(Structure):
    _fields_ = (("_", c_int), ("pieces", POINTER(Pieces)), ("library", c_int), ("format", c_int))


def plan(gpus, shape, kind=Z2Z, batch=1):
    """It takes the two devices in turn, from the second."""
    handle, devices = cufft.new("Create"), np.arange(1, gpus + 1, dtype=np.int32) % 2
    cufft.XtSetGPUs(handle, gpus, devices)
    layout, sizes = (None, 1, 0), np.zeros(gpus, int)
    cufft.MakePlanMany(handle, len(shape), np.array(shape, np.int32), *layout, *layout, kind, batch, sizes)
    assert sizes.all()
    return handle


def allocate(handle, form, values=None):
    address = np.array(0)
    cufft.XtMalloc(handle, address, form)
    if values is not None:
        cufft.XtMemcpy(handle, int(address), np.ascontiguousarray(values), TO_DEVICE)
    return int(address)


def download(handle, address, shape, dtype=complex):
    values = np.zeros(shape, dtype)
    cufft.XtMemcpy(handle, values, address, TO_HOST)
    return values


def assert_holds(address, form, parts):
    descriptor = Descriptor.from_address(address)
    pieces = descriptor.pieces[0]
    assert (descriptor.format, pieces.count) == (form, len(parts))
    for gpu, part in enumerate(parts):
        held, attributes = np.zeros(part.size, complex), np.zeros(32, np.int32)
        cuda.PointerGetAttributes(attributes, pieces.data[gpu])
        assert attributes[1] == pieces.gpus[gpu] == (gpu + 1) % 2
        cuda.Memcpy(held, pieces.data[gpu], held.nbytes, 2)
        np.testing.assert_allclose(held, part.ravel(), atol=1e-9)


def signal(*shape):
    return random.normal(size=shape) + 1j * random.normal(size=shape)


@pytest.mark.parametrize(("gpus", "shape"), [(2, (33, 35)), (3, (32, 34, 5)), (2, (32, 1, 37))], ids=str)
def test_slabs_are_cut_along_one_axis_and_then_the_next(gpus, shape):
    handle, given = plan(gpus, shape), signal(*shape).squeeze()
    data, spectrum, copy = allocate(handle, NATURAL, given), np.fft.fftn(given), allocate(handle, NATURAL)
    assert_holds(data, NATURAL, np.array_split(given, gpus))
    cufft.XtExecDescriptorZ2Z(handle, data, data, FORWARD)
    assert_holds(data, SHUFFLED, np.array_split(spectrum, gpus, axis=1))
    cufft.XtMemcpy(handle, copy, data, BETWEEN_DEVICES)
    assert_holds(copy, NATURAL, np.array_split(spectrum, gpus))
    cufft.XtExecDescriptor(handle, data, data, INVERSE)
    assert_holds(data, NATURAL, np.array_split(given * given.size, gpus))


@pytest.mark.parametrize("shape", [(33, 36), (33, 35, 7)], ids=str)
def test_a_real_transform_and_its_inverse_share_a_descriptor(shape):
    forward, inverse, given = plan(2, shape, D2Z), plan(2, shape, Z2D), random.normal(size=shape)
    padded = np.zeros((*shape[:-1], shape[-1] // 2 * 2 + 2))
    padded[..., : shape[-1]] = given
    data = allocate(forward, NATURAL, padded)
    cufft.XtExecDescriptorD2Z(forward, data, data)
    assert_holds(data, SHUFFLED, np.array_split(np.fft.rfftn(given), 2, axis=1))
    cufft.XtExecDescriptorZ2D(inverse, data, data)
    np.testing.assert_allclose(download(inverse, data, padded.shape, float)[..., : shape[-1]], given * given.size)


@pytest.mark.parametrize(("gpus", "length"), [(2, 64), (2, 1 << 13), (4, 512), (8, 1 << 14), (16, 1024)])
@pytest.mark.parametrize("form", [NATURAL, INPUT_SHUFFLED])
def test_a_line_comes_out_in_strings(gpus, length, form):
    handle, given, factors = plan(gpus, (length,)), signal(length), np.zeros(12, int)
    cufft.XtQueryPlan(handle, factors, 0)
    _, count, _, _, first, second = factors[:6]

    def strings(values, rows):
        return values.reshape(rows, count, -1).swapaxes(0, 1).reshape(gpus, -1)

    data, spectrum = allocate(handle, form, given), np.fft.fft(given)
    assert_holds(data, form, strings(given, 1 if form == NATURAL else first))
    cufft.XtExecDescriptorZ2Z(handle, data, data, FORWARD)
    assert_holds(data, SHUFFLED, strings(spectrum, second))
    np.testing.assert_allclose(download(handle, data, length), spectrum, atol=1e-9)


def test_a_batch_is_dealt_out_in_whole_members():
    handle, given = plan(2, (4, 6), D2Z, 5), random.normal(size=(5, 4, 6))
    real, spectra = allocate(handle, INPUT, given), allocate(handle, OUTPUT)
    cufft.XtExecDescriptorD2Z(handle, real, spectra)
    assert_holds(spectra, OUTPUT, np.array_split(np.fft.rfft2(given), 2))


def test_the_current_device_stays_and_freed_pieces_are_gone():
    handle, device = plan(2, (64,)), np.array(7, np.int32)
    data = allocate(handle, NATURAL, signal(64))
    piece = Descriptor.from_address(data).pieces[0].data[0]
    assert cufft.status("XtMemcpy", handle, piece, data, TO_HOST) == INVALID_VALUE
    assert cufft.status("XtMemcpy", plan(4, (64,)), signal(64), data, TO_HOST) == INVALID_VALUE
    cufft.XtFree(data)
    cuda.GetDevice(device)
    assert device == 0
    assert cufft.status("XtFree", data) == INVALID_VALUE
    assert cuda.status("Free", piece) != 0


def test_a_transform_must_suit_its_plan():
    handle = plan(2, (32, 32))
    data = allocate(handle, NATURAL)
    piece = Descriptor.from_address(data).pieces[0].data[0]
    assert cufft.status("XtExecDescriptorZ2Z", handle, data, data, 0) == INVALID_VALUE
    assert cufft.status("XtExecDescriptorC2C", handle, data, data, FORWARD) == INVALID_PLAN
    assert cufft.status("XtExecDescriptorZ2Z", handle, None, data, FORWARD) == INVALID_PLAN
    assert cufft.status("ExecZ2Z", handle, piece, piece, FORWARD) == INVALID_PLAN
