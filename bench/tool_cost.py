"""What one of cusim's tools costs beside `cusim run`."""

import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CUSIM, PROGRAMS = ROOT / "build/bin/cusim", ROOT / "build/bench/tools"
WORKLOADS = ROOT / "bench/speed/workloads"


@dataclass
class Cost:
    output: str
    seconds: float  # Of CPU time, in the whole program.
    megabytes: float  # Resident, at the peak.


def build(source: Path) -> Path:
    program = PROGRAMS / source.stem
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        PROGRAMS.mkdir(parents=True, exist_ok=True)
        flags = ["-arch=sm_90", "-O2", "-std=c++17", f"-I{WORKLOADS.parent}"]
        subprocess.run([CUSIM, "run", "nvcc", *flags, source, "-o", program], check=True)
    return program


def measure(command: list[str], program: Path, *arguments: int) -> Cost:
    words = [str(word) for word in (CUSIM, *command, "--", program, *arguments)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"failed: {' '.join(words)}\n{output}")
    return Cost(output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def kernel_milliseconds(cost: Cost) -> float:
    """A workload times its own launches, after a warm-up, and prints the best."""
    return float(cost.output.split()[0])


def compare_times(command: list[str]) -> float:
    """On the sources that the script was given, or else on the workloads of `make bench`."""
    print(f"{'':14}{'run ms':>9}{'tool ms':>12}{'kernels':>9}{'all CPU':>9}{'run MB':>8}{'tool MB':>12}")
    kernels, wholes = [], []
    for source in [Path(name) for name in sys.argv[1:]] or sorted(WORKLOADS.glob("*.cu")):
        plain, watched = (measure(words, build(source)) for words in (["run"], command))
        kernels.append(kernel_milliseconds(watched) / kernel_milliseconds(plain))
        wholes.append(watched.seconds / plain.seconds)
        print(
            f"{source.stem:14}{kernel_milliseconds(plain):9.1f}{kernel_milliseconds(watched):12.1f}"
            f"{kernels[-1]:8.1f}x{wholes[-1]:8.1f}x{plain.megabytes:8.0f}{watched.megabytes:12.0f}",
            flush=True,
        )
    mean = statistics.geometric_mean(kernels)
    print(f"{'geometric mean':35}{mean:8.1f}x{statistics.geometric_mean(wholes):8.1f}x")
    return mean
