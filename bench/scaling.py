#!/usr/bin/env python3
"""How CPU time and memory grow with the input: each shape is measured at one size, and at ten times that.

PTX is loaded through the driver and launched in the interpreter, and binaries are given to `cusim inspect`.
The shapes that are past a limit show what a refusal costs. It needs GNU time.
"""

import argparse
import ctypes
import resource
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

HEADER = ".version 8.0\n.target sm_75\n.address_size 64\n"


def lines(pattern: str, numbers: Iterable[int]) -> str:
    return "".join(pattern.format(i=number, next=number + 1) + "\n" for number in numbers)


def kernel(body: str, before: str = "", registers: int = 1) -> bytes:
    """The body changes %x, which is then stored."""
    return f"""{HEADER}{before}.visible .entry k(.param .u64 out) {{
        .reg .b32 %x, %r<{registers + 1}>; .reg .b64 %out; .reg .pred %p;
        ld.param.u64 %out, [out]; mov.u32 %x, %tid.x; mov.u32 %r0, %x; setp.eq.u32 %p, %x, 99;
        {body}
        st.global.u32 [%out], %x; }}""".encode()


def function(name: str, body: str = "") -> str:
    return f".func {name}() {{{{ {body} ret; }}}}"


def container(payload: bytes, kind: int = 1, claim: int = 0) -> bytes:
    """A fat binary of one image, which says that it is compressed if there is a claim about its size."""
    payload += bytes(8 - len(payload) % 8)
    flags = 0x8011 if claim else 0x11
    entry = struct.pack("<HHIQI8xI8xQ8xQ", kind, 0x101, 64, len(payload), len(payload), 75, flags, claim)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry + payload)) + entry + payload


def cubin(sections: list[tuple[str, int, bytes]]) -> bytes:
    """From the name, type and contents of each section after the first, which has all names."""
    names, contents, table = bytearray(1), bytearray(), bytearray()
    for name, kind, data in sections:
        table += struct.pack("<II16xQQII16x", len(names), kind, 64 + len(contents), len(data), 1, 0)
        names += name.encode() + b"\0"
        contents += data + bytes(-len(data) % 8)
    names += bytes(-len(names) % 8)
    first = struct.pack("<32xQ24x", len(sections) + 2) + struct.pack(
        "<II16xQQ24x", 0, 3, 64 + len(contents), len(names)
    )
    end = 64 + len(contents) + len(names)
    header = struct.pack("<9s7xHHI16xQIH4xHHH", b"\x7fELF\2\1\1\x41\x08", 2, 190, 1, end, 75 << 8, 64, 64, 0, 1)
    return header + contents + names + first + table


def cubin_of_kernels(count: int) -> bytes:
    names = [f".text.k{number:07}" for number in range(count)]
    symbols = b"".join(struct.pack("<IBBH16x", 7 + 15 * number, 0x12, 0x10, 2) for number in range(count))
    return cubin([*((name, 1, bytes(16)) for name in names), (".symtab", 2, bytes(24) + symbols)])


def cubin_of_units(count: int) -> bytes:
    """As nvlink leaves it with -lineinfo: a text for each unit, and line tables that name them all."""
    names = [f".nv_debug_ptx_txt.{number}" for number in range(count)]
    head = b"\1\1\xfb\x0e\x0a\0\1\1\1\1\0\0\0\1\0"
    tables = [(head + name.encode() + b"\0\0\0\0\0", b"\1" * 20) for name in names]
    table = b"".join(struct.pack("<IHI", 6 + len(a + b), 2, len(a)) + a + b for a, b in tables)
    texts = [f"{HEADER}.visible .entry k{number}() {{\n\nret;\n}}\n" for number in range(count)]
    units = [(name, 1, text.replace("\n", "\0").encode()) for name, text in zip(names, texts, strict=True)]
    return cubin([*units, (".text.k0", 1, b""), (".nv_debug_line_sass", 1, table), (".debug_line", 1, table)])


def archive(count: int) -> bytes:
    member = container(kernel(""))
    return b"!<arch>\n" + (f"{'a.o/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(member):<10}`\n".encode() + member) * count


Shape = tuple[int, Callable[[int], bytes]]
LAUNCHED: dict[str, Shape] = {
    "instructions": (30000, lambda n: kernel(lines("mad.lo.u32 %x, %x, %x, {i};", range(n)))),
    "registers": (
        30000,
        lambda n: kernel(
            lines("mul.lo.u32 %r{next}, %r{i}, %r{i};", range(n)) + lines("xor.b32 %x, %x, %r{i};", range(n)),
            registers=n,
        ),
    ),
    "stores": (20000, lambda n: kernel(lines("st.global.u32 [%out], %x; add.u32 %x, %x, {i};", range(n)))),
    "branches": (10000, lambda n: kernel(lines("@%p bra L{i}; mul.lo.u32 %x, %x, %x; L{i}:", range(n)))),
    "early exits": (
        10000,
        lambda n: kernel(lines("add.u32 %x, %x, 1; setp.eq.u32 %p, %x, 0; @%p bra END;", range(n)) + "END:"),
    ),
    "loops": (10000, lambda n: kernel(lines("L{i}: mul.lo.u32 %x, %x, %x; @%p bra L{i};", range(n)))),
    "nested loops": (
        10000,
        lambda n: kernel(lines("L{i}: mul.lo.u32 %x, %x, %x;", range(n)) + lines("@%p bra L{i};", reversed(range(n)))),
    ),
    "jump table": (
        10000,
        lambda n: kernel(
            f"T: .branchtargets {', '.join(f'L{i}' for i in range(n))}; shr.u32 %r1, %x, 8; brx.idx %r1, T;\n"
            + lines("L{i}: add.u32 %x, %x, {i}; bra END;", range(n))
            + "END:"
        ),
    ),
    "barriers": (10000, lambda n: kernel(lines("mul.lo.u32 %x, %x, %x; bar.sync 0;", range(n)))),
    "functions": (5000, lambda n: kernel(lines("call f{i};", range(n)), lines(function("f{i}"), range(n)))),
    "chain of calls": (
        5000,
        lambda n: kernel(
            "call f0;", f".func f{n}() {{}}\n" + lines(function("f{i}", "call f{next};"), reversed(range(n)))
        ),
    ),
    "kernels": (10000, lambda n: kernel("", lines(".visible .entry k{i}() {{ ret; }}", range(n)))),
    "variables": (100_000, lambda n: kernel("", lines(".global .u32 g{i} = {i};", range(n)))),
    "initializer": (500000, lambda n: kernel("", f".global .u32 g[] = {{{lines('{i},', range(n))} 0}};")),
}
INSPECTED: dict[str, Shape] = {
    "kernels in PTX": (5000, LAUNCHED["kernels"][1]),
    "kernels in a cubin": (5000, cubin_of_kernels),
    "units in a cubin": (1000, cubin_of_units),
    "modules": (1000, lambda n: b"".join(container(kernel(f"mov.u32 %x, {i};")) for i in range(n))),
    "members of an archive": (1000, archive),
}
REFUSED: dict[str, Callable[[], bytes]] = {
    "an image of 2 GiB": lambda: container(bytes(100), claim=2 << 30),
    "1,000 images of 1 GiB": lambda: container(bytes(100), claim=1 << 30) * 1000,
    "a million nested scopes": lambda: kernel("{" * 10**6 + "}" * 10**6),
    "a million nested operators": lambda: kernel(f"mov.u32 %x, {'(' * 10**6}1{')' * 10**6};"),
    "ten million instructions": lambda: kernel("ret;" * 10**7),
    "an initializer of 1 TiB": lambda: kernel("", ".global .b8 g[1024][1073741824] = {" + "{1}," * 1023 + "{1}};"),
}
REFUSED_AT_LAUNCH: dict[str, Callable[[], bytes]] = {
    "too many primitives": lambda: kernel("prmt.b32 %x, %x, %r0, %x;" * 900000),
}


def launch(path: str) -> int:
    """Runs in a process of its own, under cusim."""
    cuda, at = ctypes.CDLL("libcuda.so.1"), ctypes.byref
    context, module, entry, out = (ctypes.c_void_p() for _ in range(4))
    return int(
        cuda.cuInit(0)
        or cuda.cuDevicePrimaryCtxRetain(at(context), 0)
        or cuda.cuCtxSetCurrent(context)
        or cuda.cuMemAlloc_v2(at(out), ctypes.c_size_t(4))
        or cuda.cuModuleLoad(at(module), path.encode())
        or cuda.cuModuleGetFunction(at(entry), module, b"k")
        or cuda.cuLaunchKernel(entry, 1, 1, 1, 32, 1, 1, 0, None, ctypes.pointer(ctypes.pointer(out)), None)
        or cuda.cuCtxSynchronize()
    )


def measure(command: list[str], contents: bytes, succeeds: bool = True) -> tuple[float, float]:
    """CPU seconds, and MiB at the peak. GNU time starts the command, which would inherit this process's peak."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(contents)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        timed = ["time", "--format=%M", *command, file.name]
        outcome = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if (outcome.returncode == 0) != succeeds:
        sys.exit(f"{command} gave status {outcome.returncode}:\n{outcome.stderr}")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, int(outcome.stderr.split()[-1]) / 1024


def grow(command: list[str], name: str, shape: Shape) -> None:
    """What the smallest input costs is taken off both sizes."""
    count, make = shape
    inputs = (make(size) for size in (1, count, 10 * count))
    least, small, large = (min(measure(command, contents) for _ in range(3)) for contents in inputs)
    (time, memory), (more_time, more_memory) = ((cost[0] - least[0], cost[1] - least[1]) for cost in (small, large))
    figures = f"{more_time:.2f} | {more_time / time:.1f} | {more_memory:.0f} | {more_memory / memory:.1f}"
    print(f"| {name} | {10 * count:,} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a part of the names of the shapes to measure")
    parser.add_argument("--cusim", default=str(Path(__file__).parent.parent / "build/bin/cusim"))
    parser.add_argument("--launch", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.launch:
        sys.exit(launch(options.launch))
    launcher = [options.cusim, "run", "--engine", "interpreter", sys.executable, __file__, "--launch"]
    inspector = [options.cusim, "inspect"]
    print("| Shape | Larger size | CPU seconds | Growth | MiB | Growth |")
    for command, shapes in ((launcher, LAUNCHED), (inspector, INSPECTED)):
        for name in (name for name in shapes if options.only in name):
            grow(command, name, shapes[name])
    print("| Past a limit | CPU seconds | MiB |")
    for command, inputs in ((inspector, REFUSED), (launcher, REFUSED_AT_LAUNCH)):
        for name in (name for name in inputs if options.only in name):
            print("| {} | {:.3f} | {:.0f} |".format(name, *measure(command, inputs[name](), succeeds=False)))


if __name__ == "__main__":
    main()
