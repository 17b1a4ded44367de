#!/usr/bin/env python3
"""Times the maths libraries and PyTorch natively and through Yoke in one run, with TLS on. PyTorch is that of
the Python that runs this."""

import argparse
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from processes import await_line, running
from rig import DELAYS, Result, Rig, Route, formatted, run_rows, show, verdict

ROWS = ("pytorch", "products")
TURNS = 5


def time_in(process: subprocess.Popen[str], work: str) -> Result:
    print(work, file=process.stdin, flush=True)
    return Result(await_line(process, "seconds .*"), "")


class Benchmark(Rig):
    def products(self) -> None:
        program = str(self.options.build / "bench/remote/yoke-bench-remote-libraries")
        titles = {
            "product_bf16": "4096² product, bf16",
            "product_float": "4096² product, float",
            "fft": "2^24 FFT",
        }
        for work, title in titles.items():
            native, ours = (self.run(route, [program, work]) for route in (Route(), self.through_yoke()))
            ratio = ours.figure("seconds") / native.figure("seconds")
            times = (formatted(each.figure("seconds"), "µs") for each in (native, ours))
            note = verdict(ratio <= 1.02, f"{ratio:.3f}x native, at most 1.02")
            show(
                title,
                "loopback",
                *times,
                f"{ours.round_trips} in {ours.figure('repeats'):,.0f}",
                "",
                "",
                note,
            )

    def pytorch(self) -> None:
        """The three processes take turns, and each figure is the median of its turns."""
        routes = {"native": Route()} | {
            link: self.through_yoke(us, stats=False) for link, us in DELAYS.items()
        }
        command = [sys.executable, str(Path(__file__).with_name("pytorch_work.py"))]
        with ExitStack() as stack:
            started = {
                name: stack.enter_context(running([*each.prefix, *command])) for name, each in routes.items()
            }
            for process in started.values():
                await_line(process, "ready")
            for work, title in (("train", "Training step, loss read"), ("infer", "ResNet-18, batch 1")):
                turns = [{name: time_in(each, work) for name, each in started.items()} for _ in range(TURNS)]
                seconds = {name: median(turn[name].figure("seconds") for turn in turns) for name in routes}
                for link, delay in DELAYS.items():
                    trips = max(turn[link].figure("trips") for turn in turns)
                    ratio = seconds[link] / seconds["native"]
                    most = (
                        1.1 + delay * 1e-6 / seconds["native"] if work == "infer" else 1.25 if delay else 1.1
                    )
                    note = verdict(ratio <= most and trips <= 2, f"{ratio:.2f}x native, at most {most:.2f}")
                    times = (formatted(seconds[name], "ms") for name in ("native", link))
                    show(title, link, *times, f"{trips:.2f} a step", "", "", note)


if __name__ == "__main__":
    sys.exit(run_rows(Benchmark, argparse.ArgumentParser(description=__doc__), ROWS))
