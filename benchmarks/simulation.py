"""Lacre's error rates, measured on simulated data where the truth is known.

    python benchmarks/simulation.py [PART ...] [--draws 2000]

Prints the tables of docs/reference/method.md, and fails if a rate is outside its bounds by more than the
simulation's own error. `real_tables` reads the folder that LACRE_TEST_DATA names.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from simulated import (
    challenges,
    faults,
    intervals,
    null_results,
    periods,
    ranges,
    real_tables,
    standards,
)
from threadpoolctl import threadpool_limits

PARTS = {
    module.__name__.rpartition(".")[2]: module.measure
    for module in (
        intervals,
        periods,
        ranges,
        challenges,
        standards,
        null_results,
        faults,
        real_tables,
    )
}


def measure(part, draws):
    threadpool_limits(1)
    return PARTS[part](draws)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--processes", type=int, help="default: one for each core")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part named {unknown.pop()}")
    broken = []
    with ProcessPoolExecutor(given.processes) as pool:
        for report in pool.map(partial(measure, draws=given.draws), given.parts or PARTS):
            print(report, end="\n\n", flush=True)
            broken += report.faults
    sys.exit("\n".join(broken) or None)


if __name__ == "__main__":
    main()
