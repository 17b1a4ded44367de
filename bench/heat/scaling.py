#!/usr/bin/env python3
"""A MODEL of yoke-heat on up to 1,000 nodes, one rank each. What an iteration sends is counted in a small job
here, and a node's rate is timed here or given; the network is two numbers that you give."""

import argparse
import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from processes import show_row
from programs import Build, timed

NODES = (1, 10, 100, 1000)
COUNTED_SIDE = 1024
COUNTED_RANKS = 4
WIDTHS = (-10, 6, 13, 13, 13, 8, 11)


@dataclass
class Iteration:
    """Of a rank with two neighbours."""

    messages: float
    bytes_a_column: float
    reductions: float
    gathers: float
    seconds_a_cell: float


def count(build: Build, method: str, rate: float | None) -> Iteration:
    job = [build.heat, "--json", "--method", method, "--cells", str(COUNTED_SIDE), "--steps", "1"]
    ranks = timed(["mpirun", "--oversubscribe", "-n", str(COUNTED_RANKS), *job, "--device", "cpu"]).report
    sent = {name: total / ranks["iterations"] for name, total in ranks["traffic"].items()}
    if rate is None:
        alone = timed(job).report
        rate = COUNTED_SIDE**2 * alone["iterations"] / alone["solve_seconds"]
    return Iteration(
        sent["messages"], sent["message_bytes"] / COUNTED_SIDE, sent["reductions"], sent["gathers"], 1 / rate
    )


def group_rows(side: int) -> int:
    """As yoke-heat chooses it: ranks share out whole groups, and each repeats the levels below."""
    return min((1 << k for k in range(1, 25)), key=lambda group: group / 2 + side / group**2)


def model(each: Iteration, side: int, nodes: int, latency: float, bandwidth: float) -> tuple[float, float]:
    """Seconds of computing and of traffic in one iteration, with none of one hidden behind the other."""
    if nodes == 1:
        return side**2 * each.seconds_a_cell, 0
    group = group_rows(side) if each.gathers else 1
    repeated = (side / group) ** 2 if each.gathers else 0
    cells = math.ceil(side / group / nodes) * group * side + repeated
    # Each level that is shared out exchanges as often as the others. The two neighbours are served at once.
    levels = math.log2(group) / math.log2(group_rows(COUNTED_SIDE)) if each.gathers else 1
    halos = each.messages / 2 * levels * latency + each.bytes_a_column * side / bandwidth
    # A gather starts with a reduction, which checks that the ranks agree.
    trees = (each.reductions + 2 * each.gathers) * math.ceil(math.log2(nodes)) * latency
    return cells * each.seconds_a_cell, halos + trees + each.gathers * repeated * 4 / bandwidth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="Yoke's build folder")
    parser.add_argument("--cells", type=int, default=64_000, help="on a side (64000)")
    parser.add_argument("--latency-us", type=float, default=5, help="of one message (5)")
    parser.add_argument("--gigabits", type=float, default=100, help="of one node's link (100)")
    parser.add_argument(
        "--rates", type=float, nargs=2, metavar=("MULTIGRID", "CG"), help="cell iterations a second"
    )
    options = parser.parse_args()
    with ExitStack() as cleanup:
        build = Build(options.build, cleanup)
        rates = options.rates or (None, None)
        counted = {
            method: count(build, method, rate)
            for method, rate in zip(("multigrid", "cg"), rates, strict=True)
        }
    for method, each in counted.items():
        print(
            f"An iteration of {method} had {each.messages:.1f} messages with {each.bytes_a_column:.1f} "
            f"bytes a column in all, {each.reductions:.1f} reductions, {each.gathers:.1f} gathers. "
            f"A node does {1 / each.seconds_a_cell:.3g} cell iterations a second."
        )
    network = f"{options.latency_us:g} µs, {options.gigabits:g} Gbit/s"
    print(f"\nMODEL, not measured: {options.cells}² cells, {network}")
    headings = ("Method", "Nodes", "Computing ms", "Traffic ms", "Iteration ms", "Speed-up", "Efficiency")
    show_row(WIDTHS, *headings)
    for method, each in counted.items():
        times = [
            model(each, options.cells, n, options.latency_us / 1e6, options.gigabits * 125e6) for n in NODES
        ]
        for nodes, (computing, traffic) in zip(NODES, times, strict=True):
            gain = sum(times[0]) / (computing + traffic)
            figures = (f"{seconds * 1e3:,.2f}" for seconds in (computing, traffic, computing + traffic))
            show_row(WIDTHS, method, f"{nodes:,}", *figures, f"{gain:,.0f}", f"{gain / nodes:.0%}")


if __name__ == "__main__":
    main()
