"""The C that follows from the table: prototypes, entry points, fronts and look-up tables."""

import re
from collections.abc import Iterator

from headers import Parameter, Prototype, enumerators, signature_versions
from table import STREAM_SUFFIX, Function, Library

# It takes a structure by value, and we build without the header that declares it.
BEYOND_FORWARDING = ("cuEGLStreamProducerPresentFrame",)


def private_name(library: Library, function: Function) -> str:
    """The name under which libcusim.so offers an entry point to a front."""
    return f"cusim{library.major}_{function.symbol}"


def driver_target(library: Library, function: Function, driver: Library) -> Function | None:
    """The driver function that a function of another API only passes its arguments to."""
    forwards = library is not driver and function.row.kind == "as"
    return driver.functions.get(function.row.detail) if forwards else None


def implementation(library: Library, function: Function) -> str:
    return f"{library.interface.name}_{function.row.detail if function.row.kind == 'as' else function.row.symbol}"


def includes(library: Library) -> Iterator[str]:
    yield f'#include "api/{library.interface.name}_types.h"'
    yield from (f"#undef {symbol}" for symbol in library.functions)


def header(library: Library, driver: Library) -> Iterator[str]:
    interface = library.interface
    yield "#pragma once"
    if library is driver:
        # By its path, because the runtime of an older version is compiled beside that version's cuda.h.
        yield "#define __CUDA_API_VERSION_INTERNAL"
        yield next(f'#include "{path}"' for folder in library.folders for path in folder.glob("cuda.h"))
    yield from includes(library)
    yield '#include "api/api.h"'
    for needs in sorted({function.row.needs for function in library.functions.values()} - {"-"}):
        yield f"{interface.status_type} {interface.name}_require_{needs}(void);"
    if library is driver:
        yield "void driver_leave(void);"
    for function in library.functions.values():
        row = function.row
        declared_elsewhere = row.kind == "as" and (row.detail in library.functions or row.detail in driver.functions)
        if row.kind != "gap" and not function.per_thread and not declared_elsewhere:
            types = ", ".join(parameter.type for parameter in function.prototype.parameters) or "void"
            yield f"{function.prototype.result} {implementation(library, function)}({types});"


def convert(given: Parameter, wanted: Parameter) -> str:
    """Flags may widen on their way to the driver. Nothing else changes its size."""
    return given.name if given.type == "unsigned int" else f"REINTERPRET({wanted.type}, {given.name})"


def work(library: Library, function: Function, driver: Library) -> str:
    """The expression that does a function's work."""
    row, prototype, interface = function.row, function.prototype, library.interface
    if row.kind == "gap":
        return f'GAP("{row.symbol}", "{row.detail}", {interface.not_supported})'
    if target := driver_target(library, function, driver):
        pairs = zip(prototype.parameters, target.prototype.parameters, strict=True)
        arguments = ", ".join(convert(given, wanted) for given, wanted in pairs)
        return f"{interface.name}_status({target.symbol}({arguments}))"
    return f"{implementation(library, function)}({prototype.arguments()})"


def entry_point(library: Library, function: Function, driver: Library) -> Iterator[str]:
    row, prototype, name = function.row, function.prototype, library.interface.name
    yield f"ENTRY_POINT {prototype.declare(private_name(library, function))} {{"
    if row.kind == "internal":
        yield f"    {'' if prototype.result == 'void' else 'return '}{work(library, function, driver)};\n}}"
        return
    addresses = "".join(f"&{parameter.name}, " for parameter in prototype.parameters)
    yield f"    CALL_STARTS(&about_{function.symbol}, {addresses}NULL);"
    if library is driver and function.symbol not in BEYOND_FORWARDING:
        yield f"    CALL_MAY_FORWARD({private_name(library, function)}, ({prototype.arguments()}));"
    if function.per_thread:
        yield "    bool was_per_thread_ = api_use_per_thread_stream(true);"
    if row.needs == "-":
        yield f"    {prototype.result} result_ = {work(library, function, driver)};"
    else:
        yield f"    {prototype.result} result_ = {name}_require_{row.needs}();"
        yield f"    if (!result_) result_ = {work(library, function, driver)};"
        if library is driver:
            yield "    driver_leave();"
    if function.per_thread:
        yield "    api_use_per_thread_stream(was_per_thread_);"
    if name == "runtime" and row.kind != "report":
        yield "    if (result_) runtime_note_error(result_);"
    yield "    CALL_FINISHES(&result_);\n    return result_;\n}"


def entry_points(library: Library, driver: Library) -> Iterator[str]:
    name = library.interface.name
    yield '#include "api/driver.h"' if library is driver else f'#include "{name}/{name}.h"'
    yield '#include "fronts/entry.h"'
    yield '#include "descriptions.inc"'
    for function in library.functions.values():
        yield from entry_point(library, function, driver)
        if library is driver:
            # The layers above call the driver by its public names, which stay inside libcusim.so.
            alias = f'__attribute__((alias("{private_name(library, function)}")))'
            yield f"{function.prototype.declare(function.symbol)} {alias};"


def front(library: Library) -> Iterator[str]:
    yield from includes(library)
    for function in library.functions.values():
        prototype, private = function.prototype, private_name(library, function)
        yield prototype.declare(private) + ";"
        yield f"{prototype.declare(function.symbol)} {{ {tail_call(prototype, private)} }}"


def tail_call(prototype: Prototype, name: str) -> str:
    return f"{'' if prototype.result == 'void' else 'return '}{name}({prototype.arguments()});"


def status_names(library: Library) -> Iterator[str]:
    for value, name in enumerators(library.text, library.interface.status_tag).items():
        yield f'{{{value}, "{name}"}},'


def signatures(driver: Library) -> Iterator[str]:
    """Pairs the versions of a function's signatures with its symbols, newest first."""
    symbols: dict[tuple[str, str], list[str]] = {}
    for symbol in driver.functions:
        suffix = STREAM_SUFFIX.search(symbol)
        name = re.sub(r"_v\d$", "", STREAM_SUFFIX.sub("", symbol))
        symbols.setdefault((name, suffix[0] if suffix else ""), []).append(symbol)
    for (name, stream), versions in sorted(signature_versions(driver.folders).items()):
        for version, symbol in zip(reversed(versions), reversed(symbols.get((name, stream), [])), strict=False):
            yield f'{{"{name}", "{symbol}", {version}, {"true" if stream else "false"}}},'
