#!/usr/bin/env python3
"""Compares deployments on heat, flow and scatter: all cores, two cores, a local GPU, and two-core clients of
a GPU across a network. All run on this machine: a client is held to two cores, and a relay adds the delay.
GPU joules are measured. Node watts are your input, and figures that rest on them are marked with *."""

import argparse
import json
import os
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from processes import await_line, running, show_row
from programs import Build, has_gpu, sampling, timed

ROUND_TRIPS_MS = (0.05, 0.2, 1.0)
SHARED_ROUND_TRIP_MS = 0.2
WIDTHS = (-8, -34, 8, 12, 8, 11, 13)


@dataclass
class Deployment:
    name: str
    device: str
    small: bool = False
    clients: int = 1
    prefix: list[str] = field(default_factory=list)


def deployments(build: Build, clients: list[int]) -> Iterator[Deployment]:
    yield Deployment("all cores", "cpu")
    yield Deployment("two cores", "cpu", small=True)
    if not has_gpu():
        return
    yield Deployment("local GPU", "gpu")
    for delay in ROUND_TRIPS_MS:
        yield Deployment(f"two cores, GPU {delay:g} ms away", "gpu", True, 1, build.remote(delay))
    shared = build.remote(SHARED_ROUND_TRIP_MS)
    for count in clients:
        yield Deployment(f"{count} clients, GPU {SHARED_ROUND_TRIP_MS:g} ms away", "gpu", True, count, shared)


def job(options: argparse.Namespace, build: Build, program: str, device: str) -> list[str]:
    if program == "heat":
        return [build.heat, "--cells", str(options.heat_cells), "--device", device]
    if program == "flow":
        return [build.program("examples/yoke-flow"), str(options.flow_cells)]
    return [build.program("apps/scatter/yoke-scatter"), "--photons", options.photons, "--device", device]


@contextmanager
def gpu_joules(build: Build, used: bool) -> Iterator[list[float]]:
    """What each GPU uses, idle power included. The list is filled at the end."""
    if not used:
        yield [0.0]
        return
    joules: list[float] = []
    report = build.folder / "meter.json"
    meter = [build.yoke, "meter", "--json", "--idle", "0", "--output", str(report)]
    with running([*meter, "--", "sh", "-c", "echo started; read line"]) as process:
        await_line(process, "started")
        yield joules
        process.communicate("\n")
    sensors = json.loads(report.read_text())["sensors"]
    joules.extend(
        each["joules"] for each in sensors if each["domain"] == "gpu" and each["joules"] is not None
    )


def node_watts(options: argparse.Namespace, where: Deployment) -> float | None:
    """Of every node that the deployment keeps on, without the GPU."""
    if where.small:
        server = options.gpu_host_watts if where.device == "gpu" else 0
        return (
            None
            if options.small_watts is None or server is None
            else where.clients * options.small_watts + server
        )
    watts: float | None = options.gpu_host_watts if where.device == "gpu" else options.host_watts
    return watts


def measure(options: argparse.Namespace, build: Build, program: str, where: Deployment) -> None:
    cores = sorted(os.sched_getaffinity(0))

    def client(number: int) -> float:
        pair = ",".join(str(cores[(2 * number + k) % len(cores)]) for k in (0, 1))
        command = [*(["taskset", "-c", pair] if where.small else []), *where.prefix]
        command += job(options, build, program, where.device)
        return statistics.mean(timed(command, YOKE_DEVICES=where.device).seconds for _ in range(options.jobs))

    on_gpu = where.device == "gpu"
    with (
        gpu_joules(build, on_gpu) as joules,
        sampling("utilization.gpu", on_gpu) as busy,
        ThreadPoolExecutor(where.clients) as pool,
    ):
        start = time.perf_counter()
        seconds = statistics.mean(pool.map(client, range(where.clients)))
        elapsed = time.perf_counter() - start
    jobs = where.clients * options.jobs
    watts = node_watts(options, where)
    show_row(
        WIDTHS,
        program,
        where.name,
        f"{seconds:.2f}",
        f"{3600 * jobs / elapsed:,.0f}",
        f"{statistics.mean(busy):.0f}%" if busy else "-",
        f"{joules[0] / jobs:,.0f}" if on_gpu and joules else "-",
        f"{(joules[0] + watts * elapsed) / jobs:,.0f}*" if joules and watts is not None else "-",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="Yoke's build folder")
    parser.add_argument("--host-watts", type=float, help="a large node with all cores busy")
    parser.add_argument("--gpu-host-watts", type=float, help="the node that holds the GPU, without the GPU")
    parser.add_argument("--small-watts", type=float, help="one two-core node")
    parser.add_argument(
        "--programs", nargs="+", choices=("heat", "flow", "scatter"), default=("heat", "flow", "scatter")
    )
    parser.add_argument("--devices", nargs="+", choices=("cpu", "gpu"), default=("cpu", "gpu"))
    parser.add_argument("--clients", nargs="*", type=int, choices=range(2, 9), default=[2, 4, 8], metavar="N")
    parser.add_argument(
        "--jobs", type=int, choices=range(1, 1001), default=3, metavar="N", help="for each client (3)"
    )
    parser.add_argument("--heat-cells", type=int, default=4000, help="on a side (4000)")
    parser.add_argument("--flow-cells", type=int, default=1024, help="on a side (1024)")
    parser.add_argument("--photons", default="1e8", help="(1e8)")
    options = parser.parse_args()
    with ExitStack() as cleanup:
        build = Build(options.build, cleanup)
        places = [each for each in deployments(build, options.clients) if each.device in options.devices]
        show_row(
            WIDTHS,
            "Program",
            "Deployment",
            "Seconds",
            "Jobs an hour",
            "GPU use",
            "GPU J a job",
            "All J a job",
        )
        for program in options.programs:
            for where in places:
                measure(options, build, program, where)
    given = {"large": options.host_watts, "GPU host": options.gpu_host_watts, "small": options.small_watts}
    if any(watts is not None for watts in given.values()):
        print(
            "* Not measured: node watts as given,",
            ", ".join(f"{k} {w:g}" for k, w in given.items() if w is not None),
        )
    else:
        print("For all joules, give --host-watts, --gpu-host-watts and --small-watts.")


if __name__ == "__main__":
    main()
