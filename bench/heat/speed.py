#!/usr/bin/env python3
"""Times yoke-heat against TeaLeaf (github.com/UoB-HPC/TeaLeaf), through `yoke run`, and over ranks, all on
TeaLeaf's benchmark problem. Each time is a whole process; for a short one, the median of several."""

import argparse
import os
import re
import time
import tomllib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from processes import show_row
from programs import Build, Run, has_gpu, sampling, timed

CHECKSUMS = {10: 157.550841833, 250: 106.272211786, 1000: 97.2773320507, 4000: 95.4623515834}
BYTES_A_CELL = 56  # What an iteration of plain conjugate gradients moves.
SHORT_SECONDS = 1.5
WIDTHS = (-44, 9, 10, 10, 10, -1)


def verdict(checksum: float, side: int, steps: int) -> str:
    error = abs(checksum / CHECKSUMS[side] - 1)
    return f", checksum {'within' if error < 1e-8 else 'WRONG by'} {error:.0e}" if steps == 10 else ""


class Benchmark:
    def __init__(self, options: argparse.Namespace, build: Build) -> None:
        self.options, self.build = options, build

    def steps(self, side: int) -> int:
        return int(self.options.large_steps) if side > 1000 else 10

    def measure(self, title: str, on_gpu: bool, start: Callable[[], Run], note: Callable[[Run], str]) -> Run:
        runs: list[Run] = []
        with sampling("memory.used", on_gpu) as held:
            while not runs or (len(runs) < self.options.repeats and runs[0].seconds < SHORT_SECONDS):
                runs.append(start())
                if on_gpu:
                    time.sleep(0.15)  # A server's worker outlasts its client, and would hold up the next.
        run = sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]
        counts = re.findall(r'"iterations": (\d+)|(\d+) iterations', run.output)
        iterations = sum(int(ours or theirs) for ours, theirs in counts)
        card = f"{max(held):,.0f}" if held else "-"
        show_row(
            WIDTHS,
            title,
            f"{run.seconds:.2f}",
            f"{iterations:,}",
            f"{run.peak_bytes >> 20:,}",
            card,
            note(run),
        )
        return run

    def heat(
        self, side: int, steps: int, method: str, device: str, prefix: Sequence[str] = (), how: str = ""
    ) -> Run:
        def note(run: Run) -> str:
            report = run.report
            text = f"steps alone {report['solve_seconds']:.3f} s"
            if method == "cg":
                moved = BYTES_A_CELL * side**2 * report["iterations"]
                text += f", {moved / report['solve_seconds'] / 1e9:,.0f} GB/s"
            return text + verdict(report["checksum"], side, steps)

        command = [*prefix, self.build.heat, "--json", "--cells", str(side), "--steps", str(steps)]
        command += ["--method", method, "--device", device]
        title = f"{side}², {steps} steps: {method}, {how or device}"
        return self.measure(title, device != "cpu", lambda: timed(command), note)

    def write_deck(self, side: int, solver: str) -> None:
        problem = tomllib.loads(timed([self.build.heat, "--example"]).output)
        lines = ["*tea", "state 1 density={density} energy={energy}".format(**problem["background"])]
        shape = "geometry=rectangle xmin={x[0]} xmax={x[1]} ymin={y[0]} ymax={y[1]}"
        for number, region in enumerate(problem["region"], 2):
            lines.append(f"state {number} density={{density}} energy={{energy}} {shape}".format(**region))
        lines += [
            f"x_cells={side}",
            f"y_cells={side}",
            "xmin=0",
            "ymin=0",
            "xmax=10",
            "ymax=10",
            "eps 1.0e-15",
        ]
        lines += [
            "initial_timestep=0.004",
            f"end_step={self.steps(side)}",
            "max_iters=10000",
            f"use_{solver}",
        ]
        (self.build.folder / "tea.in").write_text("\n".join([*lines, "use_c_kernels", "*endtea", ""]))
        (self.build.folder / "tea.problems").write_text(f"{side} {side} 10 {CHECKSUMS[side]}\n")

    def tealeaf(self, side: int, solver: str, device: str, ours: Run) -> None:
        program = self.options.tealeaf_gpu if device == "gpu" else self.options.tealeaf_cpu
        if program is None:
            return

        def note(run: Run) -> str:
            alone = float(re.findall(r"Wallclock:\s+([\d.]+)s", run.output)[-1])
            checksum = float(re.findall(r"Actual\s+(\S+)", run.output)[-1])
            return (
                f"{run.seconds / ours.seconds:.2f}x yoke-heat; steps alone {alone:.3f} s, "
                f"{alone / ours.report['solve_seconds']:.2f}x{verdict(checksum, side, self.steps(side))}"
            )

        self.write_deck(side, solver)
        title = f"{side}², {self.steps(side)} steps: TeaLeaf {solver}, {device}"
        self.measure(title, device == "gpu", lambda: timed([str(program.resolve())], self.build.folder), note)

    def cg(self) -> None:
        for side in (1000, 4000):
            self.tealeaf(side, "cg", "gpu", self.heat(side, self.steps(side), "cg", "gpu"))

    def default(self) -> None:
        ours = self.heat(4000, self.steps(4000), "multigrid", "gpu")
        for solver in self.options.solvers:
            self.tealeaf(4000, solver, "gpu", ours)

    def remote(self) -> None:
        native = self.heat(4000, 10, "multigrid", "gpu")
        run = self.heat(4000, 10, "multigrid", "gpu", self.build.remote(1), "1 ms away")
        print(f"  {run.seconds / native.seconds:.2f}x the native time")

    def cpu(self) -> None:
        self.heat(1000, 10, "multigrid", "cpu")
        self.tealeaf(1000, "cg", "cpu", self.heat(1000, 10, "cg", "cpu"))

    def ranks(self) -> None:
        launch = ["mpirun", "--oversubscribe", "-n", str(self.options.ranks)]
        for side, method in ((1000, "cg"), (4000, "multigrid")):
            threads = self.heat(side, self.steps(side), method, "cpu", how="threads")
            ranks = self.heat(side, self.steps(side), method, "cpu", launch, f"{self.options.ranks} ranks")
            alone = threads.report["solve_seconds"] / ranks.report["solve_seconds"]
            whole = threads.seconds / ranks.seconds
            print(f"  ranks have {whole:.2f}x the speed; {alone:.2f}x in the steps alone")

    def split(self) -> None:
        for side in (1000, 4000):
            self.heat(side, 10, "multigrid", "split")


def main() -> None:
    on_cpu, on_gpu = ["cpu", "ranks"], ["cg", "default", "remote", "split"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="Yoke's build folder")
    parser.add_argument("--rows", nargs="+", choices=on_gpu + on_cpu)
    parser.add_argument("--tealeaf-gpu", type=Path, help="TeaLeaf's CUDA build")
    parser.add_argument("--tealeaf-cpu", type=Path, help="TeaLeaf's OpenMP build")
    parser.add_argument(
        "--large-steps", type=int, default=10, help="at 4000², against TeaLeaf and over ranks"
    )
    parser.add_argument(
        "--solvers",
        nargs="*",
        choices=("cg", "chebyshev", "ppcg", "jacobi"),
        default=["chebyshev"],
        help="of TeaLeaf's, against the default method (chebyshev, its fastest)",
    )
    parser.add_argument("--repeats", type=int, default=3, help=f"of a run under {SHORT_SECONDS} s (3)")
    parser.add_argument("--ranks", type=int, default=len(os.sched_getaffinity(0)), help="(one for each core)")
    options = parser.parse_args()
    with ExitStack() as cleanup:
        benchmark = Benchmark(options, Build(options.build, cleanup))
        show_row(WIDTHS, "Run", "Seconds", "Iterations", "Host MiB", "GPU MiB")
        for row in options.rows or (on_gpu if has_gpu() else []) + on_cpu:
            getattr(benchmark, row)()


if __name__ == "__main__":
    main()
