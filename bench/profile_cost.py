"""What `cusim profile` costs beside `cusim run`: time on the workloads, and memory as accesses grow.

Usage: bench/profile_cost.py [WORKLOAD.cu ...]. It exits with 1 past either bound.
"""

import sys

from tool_cost import ROOT, build, compare_times, measure

MOST_RATIO, MOST_GROWTH = 20, 1.1
# Turns of a loop, and launches: 16 million accesses, and then 16 times as many in each of two ways.
SCALES = [(1024, 1), (16384, 1), (1024, 16)]


def compare_memory() -> float:
    program = build(ROOT / "bench/many_accesses.cu")
    peaks = []
    for turns, launches in SCALES:
        peaks.append(measure(["profile"], program, turns, launches).megabytes)
        print(f"{turns * launches * 64 * 256:12,} accesses in {launches:2} launches: {peaks[-1]:.0f} MB", flush=True)
    return max(peaks) / peaks[0]


if __name__ == "__main__":
    ratio = compare_times(["profile"])
    growth = compare_memory()
    sys.exit(ratio > MOST_RATIO or growth > MOST_GROWTH)
