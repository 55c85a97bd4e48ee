"""Writes what follows from the tables of cuBLAS and its kin into a build folder. docs/libraries.md explains them."""

import argparse
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import describe
import emit
import support
from declarations import Declarations, plain
from generate import write
from headers import Parameter
from table import API_FOLDER, INTERFACES, Function, Library, load_library

MAJOR = 13
MARKER = "<!-- The rest is generated from the tables: cmake --build build --target library_docs -->"
# What a pointer to each of these holds. A void pointer's type is in another parameter.
ELEMENTS = {
    "float|cufftReal": "CUDA_R_32F",
    "double|cufftDoubleReal": "CUDA_R_64F",
    "cu(fft|Float)?Complex": "CUDA_C_32F",
    "cu(fft)?DoubleComplex": "CUDA_C_64F",
    "struct half": "CUDA_R_16F",
    "struct bfloat16": "CUDA_R_16BF",
    "int|cusolver_int_t": "CUDA_R_32I",
    "unsigned int": "CUDA_R_32U",
    "int64_t|long long( int)?": "CUDA_R_64I",
    "size_t|unsigned long long": "CUDA_R_64U",
    "void": "",
}
# cuBLAS's first API spells these modes as letters, here in the order of their numbers.
LETTERS = {"trans": "NTC", "transb": "NTC", "uplo": "LU", "side": "LR", "diag": "NU"}


def home(interface: str, function: Function) -> str:
    """The folder with a family's fields.txt and call.h. That of PART/NAME lies within the library's."""
    return f"{interface}/{function.row.detail.split()[0]}".rpartition("/")[0]


def call_type(folder: str) -> str:
    return f"struct {folder.replace('/', '_')}_call"


def homes(library: Library) -> list[str]:
    return sorted({home(library.interface.name, f) for f in library.functions.values() if f.row.kind == "family"})


@cache
def renamings(folder: str) -> list[list[str]]:
    """Rows of PARAMETER FIELD, then perhaps the field's value in a function without such a parameter."""
    path = API_FOLDER / folder / "fields.txt"
    lines = path.read_text().splitlines() if path.exists() else []
    return [words for line in lines if (words := line.partition("#")[0].split())]


def field_name(interface: str, function: Function, parameter: str) -> str:
    for pattern, field, *_ in renamings(home(interface, function)):
        subject = f"{function.symbol.removeprefix(interface)}.{parameter}" if r"\." in pattern else parameter
        if match := re.fullmatch(pattern, subject):
            return match.expand(field)
    return parameter


def has_implicit_handle(function: Function) -> bool:
    """Whether it is of cuBLAS's first API, which shares the rows of the second."""
    return function.row.needs == "handle" and "Handle" not in function.prototype.parameters[0].type


def initializers(field: str, parameter: Parameter, operator: str = "") -> Iterator[str]:
    """A pointer to numbers becomes a struct operand. Anything else keeps its type."""
    spelling = plain(parameter.type)
    element = spelling.replace(" *", "")
    data_type = next((data_type for names, data_type in ELEMENTS.items() if re.fullmatch(names, element)), None)
    if field == "-":
        return
    if data_type is None or element == spelling:
        name, is_complex = parameter.name, "Complex" in spelling
        yield f".{field} = __builtin_complex({name}.x, {name}.y)" if is_complex else f".{field} = {name}"
        return
    yield f'.{field}.address = (void *){operator}{parameter.name}, .{field}.name = "{parameter.name}"'
    if data_type:
        yield f".{field}.type = {data_type}"
    if spelling.count("*") == 2:
        yield f".{field}.is_list = true"


def implicit_initializers(field: str, parameter: Parameter) -> Iterator[str]:
    """The first API takes modes as letters, and scalars by value."""
    if parameter.type == "char":
        yield f'.{field} = cublas_mode("{LETTERS[field]}", {parameter.name})'
    elif parameter.type == "int" or "*" in parameter.type:
        yield from initializers(field, parameter)
    else:
        yield from initializers(field, Parameter(f"{parameter.type} *", parameter.name), "&")


def implementation(library: Library, function: Function) -> str:
    row = function.row
    name = row.detail.split()[0] if row.kind in ("as", "family") else row.symbol
    return f"{library.interface.name}_{name.replace('/', '_')}"


def work(library: Library, function: Function) -> str:
    """A family's one body takes the arguments by name. `-` drops one, and the row may add constants."""
    row, prototype, interface = function.row, function.prototype, library.interface
    if row.kind == "gap":
        results = {interface.status_type: interface.not_supported, "void": "(void)0"}
        return f'GAP("{row.symbol}", "{row.detail}", {results.get(prototype.result, f"({prototype.result}){{0}}")})'
    if row.kind == "ignored":
        return f"({prototype.result})0"
    if row.kind == "as":  # The two differ only in what is const.
        pairs = zip(prototype.parameters, library.functions[row.detail].prototype.parameters, strict=True)
        arguments = ", ".join(f"({wanted.type}){given.name}" for given, wanted in pairs)
        return f"{implementation(library, function)}({arguments})"
    if row.kind != "family":
        return f"{implementation(library, function)}({prototype.arguments()})"
    given = {field_name(interface.name, function, parameter.name): parameter for parameter in prototype.parameters}
    folder, is_implicit = home(interface.name, function), has_implicit_handle(function)
    spell = implicit_initializers if is_implicit else initializers
    fields = [text for field, parameter in given.items() for text in spell(field, parameter)]
    fields += (f".{rule[1]} = {rule[2]}" for rule in renamings(folder) if rule[2:] and rule[1] not in given)
    fields += (f".{constant}" for constant in row.detail.split()[1:])
    has_value = is_implicit and prototype.result != "void"
    if has_value:
        fields += spell("result", Parameter(f"{prototype.result} *", "result"))
    body, call = implementation(library, function), f"&({call_type(folder)}){{{', '.join(fields)}}}"
    if not is_implicit:
        return f"{body}({call})"
    run = f"cublas_run_implicitly({body}, {call})"
    return f"({{ {prototype.result} result[1] = {{0}}; {run}; *result; }})" if has_value else run


def header(library: Library) -> Iterator[str]:
    name, status_type = library.interface.name, library.interface.status_type
    yield "#pragma once"
    yield from emit.includes(library)
    yield from (f"{call_type(folder)};" for folder in homes(library))
    declarations = {}
    for function in library.functions.values():
        row, prototype, body = function.row, function.prototype, implementation(library, function)
        if row.needs not in ("-", "release"):
            declarations[row.needs] = f"{status_type} {name}_require_{row.needs}(const void *{row.needs});"
        if row.kind == "family":
            declarations[body] = f"{status_type} {body}({call_type(home(name, function))} *call);"
        elif row.kind not in ("gap", "as", "ignored"):
            types = ", ".join(parameter.type for parameter in prototype.parameters) or "void"
            declarations[body] = f"{prototype.result} {body}({types});"
    yield from declarations.values()


def entry_points(library: Library) -> Iterator[str]:
    name = library.interface.name
    yield f'#include "api/{name}.h"\n#include "fronts/entry.h"\n#include "libraries/library.h"'
    yield '#include "descriptions.inc"'
    yield from (f'#include "libraries/{folder}/call.h"' for folder in homes(library))
    for function in library.functions.values():
        row, prototype, expression = function.row, function.prototype, work(library, function)
        addresses = "".join(f"&{parameter.name}, " for parameter in prototype.parameters)
        yield f"ENTRY_POINT {prototype.declare(emit.private_name(library, function))} {{"
        yield f"    CALL_STARTS(&about_{function.symbol}, {addresses}NULL);"
        if row.kind != "gap":
            yield f"    library_description = &about_{function.symbol};"
            yield f'    library_function = "{function.symbol.replace("_v2", "")}";'
        if prototype.result == "void":
            yield f"    {expression};\n    CALL_FINISHES(&(int){{0}});\n}}"
            continue
        if row.needs in ("-", "release") or has_implicit_handle(function):
            yield f"    {prototype.result} result_ = {expression};"
        else:
            yield f"    {prototype.result} result_ = {name}_require_{row.needs}({prototype.parameters[0].name});"
            yield f"    if (!result_) result_ = {expression};"
        yield "    CALL_FINISHES(&result_);\n    return result_;\n}"


def front(library: Library) -> Iterator[str]:
    """It is compiled once for each soname, and tells the functions that give a version which one was called."""
    yield from emit.includes(library)
    yield "void cusim_note_release(int cuda_major);"
    for function in library.functions.values():
        prototype, private = function.prototype, emit.private_name(library, function)
        note = "cusim_note_release(CUDA_MAJOR); " if function.row.needs == "release" else ""
        yield prototype.declare(private) + ";"
        yield f"{prototype.declare(function.symbol)} {{ {note}{emit.tail_call(prototype, private)} }}"


def status_names(library: Library) -> Iterator[str]:
    for name in Declarations(library.text).enumerators(library.interface.status_type):
        yield f'{{{name}, "{name}"}},'


def listing(library: Library) -> Iterator[str]:
    groups: dict[str, dict[str, None]] = {}
    for row in (function.row for function in library.functions.values() if function.row.pattern):
        labels = {support.GAP: f"Not supported, since {row.detail}", support.HINT: "Accepted with no effect"}
        groups.setdefault(labels.get(support.standing(row), row.family.replace("_", " ")), {})[row.pattern] = None
    supported = sum(support.standing(function.row) != support.GAP for function in library.functions.values())
    yield f"\n### {library.interface.title}: {supported} of {len(library.functions)} functions\n"
    for label, patterns in sorted(groups.items(), key=lambda group: (group[0][0].isupper(), group[0])):
        names = ", ".join(f"`{pattern}`" for pattern in sorted(patterns))
        yield textwrap.fill(
            f"- {label[0].upper()}{label[1:]}: {names}", 120, subsequent_indent="  ", break_long_words=False
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--output", required=True, type=Path)
    parser.add_argument("--page", required=True, type=Path, help="docs/libraries.md; a fresh copy goes into the output")
    parser.add_argument("folders", nargs="+", type=Path, help="where the headers are")
    options = parser.parse_args()

    page = [options.page.read_text().partition(MARKER)[0] + MARKER]
    for interface in (interface for interface in INTERFACES.values() if interface.is_numerical):
        library = load_library(options.compiler, interface, MAJOR, options.folders)
        folder = options.output / interface.name
        write(options.output / "api" / f"{interface.name}.h", header(library))
        write(options.output / "api" / f"{interface.name}_statuses.inc", status_names(library))
        write(folder / "entry_points.c", entry_points(library))
        write(folder / "descriptions.inc", describe.descriptions(options.compiler, library))
        write(folder / "front.c", front(library))
        page += listing(library)
    write(options.output / options.page.name, page)


if __name__ == "__main__":
    main()
