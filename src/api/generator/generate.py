"""Writes everything that follows from the table of API functions into a build folder."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import describe
import emit
import support
from table import INTERFACES, Library, load_library


def write(path: Path, lines: Iterable[str]) -> None:
    """An unchanged file keeps its time, so that a new row rebuilds only what it touches."""
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def load(compiler: str, description: str) -> Library:
    name, major, *folders = description.split(":")
    return load_library(compiler, INTERFACES[name], int(major), [Path(folder) for folder in folders])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--output", required=True, type=Path)
    parser.add_argument("--page", required=True, type=Path, help="docs/api.md; a fresh copy goes into the output")
    parser.add_argument("libraries", nargs="+", metavar="API:MAJOR:FOLDER...", help="the driver comes first")
    options = parser.parse_args()

    libraries = [load(options.compiler, description) for description in options.libraries]
    driver = libraries[0]
    for library in libraries:
        name = library.interface.name
        folder = options.output / f"{name}{library.major}"
        write(folder / "api" / f"{name}.h", emit.header(library, driver))
        write(folder / "api" / f"{name}_statuses.inc", emit.status_names(library))
        write(folder / "entry_points.c", emit.entry_points(library, driver))
        write(folder / "descriptions.inc", describe.descriptions(options.compiler, library))
        write(folder / "front.c", emit.front(library))
    write(options.output / f"driver{driver.major}" / "api" / "signatures.inc", emit.signatures(driver))
    write(options.output / options.page.name, support.page(options.page.read_text(), libraries))


if __name__ == "__main__":
    main()
