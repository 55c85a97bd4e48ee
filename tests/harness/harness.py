"""Running commands under cusim, and building programs for it once."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import toolkits
from toolkits import BUILD, ROOT

CASES = ROOT / "tests/cases"
SOURCES = ROOT / "tests/programs/sources"
CUSIM = BUILD / "bin/cusim"
ENGINES = ("interpreter", "jit")
PATIENCE = 600  # Seconds. Only a hang takes this long.


@dataclass
class Outcome:
    status: int  # Negative for a signal.
    output: str
    errors: str

    @property
    def messages(self) -> list[str]:
        return [line for line in self.errors.splitlines() if line.startswith("cusim: ")]

    @property
    def message(self) -> str:
        """The one thing that cusim said, with any further lines of it."""
        assert len(self.messages) == 1, self
        return self.errors[self.errors.index(self.messages[0]) :]


def environment(toolkit: Path | None = None) -> dict[str, str]:
    """A user's, with this toolkit's nvcc first on PATH, and free of the developer's own settings."""
    toolkit = toolkit or toolkits.default()
    unwanted = ("CUSIM_", "CUDA", "NVCC_", "CMAKE_", "LIBRARY_PATH", "MAKE", "MFLAGS", "LDFLAGS")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    return kept | {"PATH": f"{toolkit}/bin:{kept['PATH']}", "CUSIM_CACHE": str(BUILD / "tests/cache")}


def run(
    *command: str | Path,
    folder: Path | None = None,
    toolkit: Path | None = None,
    variables: Mapping[str, str] = {},
    text: str = "",
) -> Outcome:
    """Runs a command with `text` as its input."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment(toolkit) | dict(variables),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as child:
        try:
            output, errors = child.communicate(text, PATIENCE)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            raise
    return Outcome(child.returncode, output, errors)


class BuildError(Exception):
    pass


def build(
    name: str, script: str, sources: Iterable[Path], variables: Mapping[str, str] = {}, toolkit: Path | None = None
) -> Path:
    """Returns a folder in which the shell script has run under cusim, on these sources as they are now."""
    folder = BUILD / "tests/built" / name
    digest = hashlib.sha256(repr((script, variables, toolkit or toolkits.default())).encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    stamp = folder / f"built-{digest.hexdigest()}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{folder}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            outcome = run(CUSIM, "run", "bash", "-c", script, folder=folder, toolkit=toolkit, variables=variables)
            if outcome.status:
                raise BuildError(f"{script}\n{outcome.output}{outcome.errors}")
            stamp.touch()
    return folder
