"""What `cusim check` costs beside `cusim run`: time on the workloads, and time and memory as threads grow.

Usage: bench/check_cost.py [WORKLOAD.cu ...]. It exits with 1 past any bound.
"""

import sys

from tool_cost import ROOT, build, compare_times, measure

CHECK = ["check", "--suppressions", str(ROOT / "bench/workloads.suppressions")]
MOST_RATIO, MOST_MEMORY, MOST_GROWTH = 40, 8, 15
THREADS = [400_000, 4_000_000, 40_000_000]
BYTES_EACH = 8


def compare_scales() -> bool:
    """A run of one block is taken off each figure."""
    program = build(ROOT / "bench/many_threads.cu")
    least = measure(CHECK, program, 256)
    seconds, shares = [], []
    for threads in THREADS:
        cost = measure(CHECK, program, threads)
        seconds.append(cost.seconds - least.seconds)
        shares.append((cost.megabytes - least.megabytes) * 1e6 / (threads * BYTES_EACH))
        print(
            f"{threads:12,} threads: {seconds[-1]:6.2f} s of CPU, {shares[-1]:.2f} times the device memory", flush=True
        )
    return shares[-1] <= MOST_MEMORY and seconds[-1] / seconds[-2] <= MOST_GROWTH


if __name__ == "__main__":
    ratio = compare_times(CHECK)
    sys.exit(not compare_scales() or ratio > MOST_RATIO)
