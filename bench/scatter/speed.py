#!/usr/bin/env python3
"""Times yoke-scatter against its peers in one run. A row whose peer is not named is left out."""

import argparse
import itertools
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROWS = ("cube", "variance", "slab", "scaling", "split", "remote")
SIDE = 60
Runs = Sequence[Sequence[float]]
MCML_SLAB = "1.0\n1\n{name}.mco A\n{photons}\n1 1\n1 1 1\n1\n1.0\n1.0 0.2 1.8 0.75 1\n1.0\n"
# Two voxels thick, since MCX takes one as a plane.
MCX_SLAB = {
    "Session": {"ID": "slab", "DoMismatch": False},
    "Domain": {
        "Dim": [400, 400, 2],
        "OriginType": 1,
        "Media": [{"mua": 0, "mus": 0, "g": 1, "n": 1}, {"mua": 0.1, "mus": 0.9, "g": 0.75, "n": 1}],
    },
    "Shapes": [{"Grid": {"Tag": 1, "Size": [400, 400, 2]}}],
    "Forward": {"T0": 0, "T1": 5e-9, "Dt": 5e-9},
    "Optode": {"Source": {"Type": "pencil", "Pos": [200.5, 200.5, 0], "Dir": [0, 0, 1]}},
}


def figure(pattern: str, output: str) -> float:
    return float(re.findall(pattern + r"\s*([0-9.e+]+)", re.sub("\x1b\\[[0-9;]*m", "", output))[-1])


def compare(name: str, ours: float, peer: str, theirs: float, unit: str = "photons/ms") -> None:
    print(f"{name}: {ours:,.6g} {unit}; {peer}: {theirs:,.6g}; ratio {ours / theirs:.3f}", flush=True)


def ratio_of_means(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """With its standard error."""
    ratio = statistics.fmean(ours) / statistics.fmean(theirs)
    errors = (statistics.stdev(x) / statistics.fmean(x) / math.sqrt(len(x)) for x in (ours, theirs))
    return f"{ratio:.4f} ± {ratio * math.hypot(*errors):.4f}"


def column_sums(rows: Runs) -> list[float]:
    return [sum(column) for column in zip(*rows, strict=True)]


def compare_spreads(ours: Runs, theirs: Runs) -> tuple[list[float], list[float], float]:
    """Each run's sum of squared deviations, for either code, and the share of voxels where ours vary more.

    Voxels share photons but runs do not, so errors are taken over runs. A variance goes with its voxel's
    mean, so dividing by that lets all voxels count alike.
    """
    squares: tuple[list[list[float]], list[list[float]]] = ([], [])
    for voxel in zip(zip(*ours, strict=True), zip(*theirs, strict=True), strict=True):
        means = [sum(values) / len(values) for values in voxel]
        scale = sum(means) or 1
        for values, mean, found in zip(voxel, means, squares, strict=True):
            found.append([(value - mean) ** 2 / scale for value in values])
    larger = statistics.fmean(sum(a) > sum(b) for a, b in zip(*squares, strict=True))
    return column_sums(squares[0]), column_sums(squares[1]), larger


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.cores = len(os.sched_getaffinity(0))
        self.slab_scene = options.scenes / "slab.toml"
        self.cube_scene = folder / "cube.toml"
        cube = (options.scenes / "cube60b.toml").read_text()
        self.cube_scene.write_text(cube + '[output]\nfolder = "cube"\nrecord = ["absorbed"]\n')

    def run(self, command: Sequence[object], **environment: str) -> tuple[str, float]:
        """What it printed, and its seconds."""
        start = time.perf_counter()
        words, variables = [str(word) for word in command], os.environ | environment
        output = subprocess.check_output(words, cwd=self.folder, env=variables, text=True, errors="replace")
        return output, time.perf_counter() - start

    def count(self, photons: float) -> int:
        return int(photons * self.options.scale)

    def scatter(self, scene: Path, device: str, photons: float, *more: object, **environment: str) -> Any:
        command = [self.options.program, scene, "--json", "--device", device, "-n", self.count(photons)]
        output, seconds = self.run([*command, *more], **environment)
        return json.loads(output) | {"process": seconds}

    def mcx(self, photons: float, *more: object) -> tuple[str, float]:
        return self.run(
            [self.options.mcx, "--bench", "cube60b", "-n", self.count(photons), "-F", "mc2", *more]
        )

    def cube(self) -> None:
        if not self.options.mcx:
            return
        theirs = [self.mcx(1e8, *flags) for flags in ([], ["-d", "0", "-O", "E"])]
        ours = self.scatter(self.cube_scene, self.options.gpu, 1e8)
        best = max(figure("simulation speed:", output) for output, _ in theirs)
        compare("cube60b", ours["photons_per_ms"], "MCX", best)
        compare("  whole process", ours["process"], "MCX", min(seconds for _, seconds in theirs), "s")
        compare(
            "  absorbed", 100 * ours["absorptance"]["value"], "MCX", figure("absorbed:", theirs[0][0]), "%"
        )

    def variance(self) -> None:
        """Both codes' variance in each voxel across seeds, at equal photon counts."""
        if not self.options.mcx:
            return

        def ours(seed: int) -> Sequence[float]:
            self.scatter(self.cube_scene, self.options.gpu, 4e6, "--seed", seed, "-o", f"ours{seed}")
            return array("d", (self.folder / f"ours{seed}/absorbed.npy").read_bytes()[-8 * SIDE**3 :])

        def theirs(seed: int) -> Sequence[float]:
            self.mcx(4e6, "-d", "0", "-O", "E", "-E", seed, "-s", f"theirs{seed}")
            x_first = array("f", (self.folder / f"theirs{seed}.mc2").read_bytes())
            z_first = array("f")
            for x, y in itertools.product(range(SIDE), repeat=2):
                z_first += x_first[y * SIDE + x :: SIDE**2]
            return z_first

        seeds = range(1, self.options.seeds + 1)
        with ThreadPoolExecutor(4) as pool:
            a, b = (list(runs) for runs in [pool.map(code, seeds) for code in (ours, theirs)])
        rows = [compare_spreads([x[z::SIDE] for x in a], [x[z::SIDE] for x in b]) for z in range(SIDE)]
        for top, bottom in ((0, SIDE), (0, 5), (5, 30), (30, SIDE)):
            mine, peers, larger = zip(*rows[top:bottom], strict=True)
            ratio = ratio_of_means(column_sums(mine), column_sums(peers))
            print(
                f"variance over MCX's, {top} to {bottom} mm deep: {ratio}; "
                f"larger in {statistics.fmean(larger):.1%} of voxels",
                flush=True,
            )

    def slab(self) -> None:
        """By whole processes, on every core."""
        photons = self.count(3e6)
        ours = self.scatter(self.slab_scene, "cpu", 2e7 * self.cores)
        rate = ours["photons"] / ours["process"] / 1000
        if self.options.mcml:
            for core in range(self.cores):
                (self.folder / f"{core}.mci").write_text(MCML_SLAB.format(name=core, photons=photons))
            with ThreadPoolExecutor(self.cores) as pool:
                runs = pool.map(
                    lambda core: self.run([self.options.mcml, f"{core}.mci"])[1], range(self.cores)
                )
                compare("slab", rate, "MCML", sum(photons / seconds for seconds in runs) / 1000)
        if self.options.mcxcl:
            (self.folder / "slab.json").write_text(json.dumps(MCX_SLAB))
            command = [
                self.options.mcxcl,
                "-f",
                "slab.json",
                "-n",
                photons * self.cores,
                "-S",
                "0",
                "-d",
                "0",
            ]
            compare("slab", rate, "MCX-CL's kernel", figure("simulation speed:", self.run(command)[0]))

    def scaling(self) -> None:
        for scene, photons in ((self.slab_scene, 1.5e7), (self.cube_scene, 2.5e5)):
            one = self.scatter(scene, "cpu", photons, OMP_NUM_THREADS="1")
            every = self.scatter(scene, "cpu", photons * self.cores)
            compare(
                f"{scene.stem}, {self.cores} cores", every["photons_per_ms"], "one", one["photons_per_ms"]
            )

    def split(self) -> None:
        """By whole processes, which take turns, since starting CUDA varies by more than the devices do."""
        devices = (self.options.gpu, "split", "auto")
        for scene, photons in ((self.slab_scene, 8e9), (self.cube_scene, 3e8)):
            turns = [
                [self.scatter(scene, each, photons) for each in devices] for _ in range(self.options.turns)
            ]
            if len({run["reflectance"]["value"] for turn in turns for run in turn}) != 1:
                raise RuntimeError("--device changed the result")
            alone, *others = ([run["process"] for run in runs] for runs in zip(*turns, strict=True))
            for device, seconds in zip(devices[1:], others, strict=True):
                print(
                    f"{scene.stem}, {device}: {statistics.fmean(seconds):.3f} s; "
                    f"GPU: {statistics.fmean(alone):.3f}; ratio {ratio_of_means(seconds, alone)}",
                    flush=True,
                )

    def remote(self) -> None:
        if not self.options.through:
            return
        probe = self.scatter(self.cube_scene, self.options.gpu, 4e7)
        start_up = probe["process"] - probe["photons"] / probe["photons_per_ms"] / 1000
        photons = self.count((5 - start_up) * 1000 * probe["photons_per_ms"])
        command = [self.options.program, self.cube_scene, "--device", self.options.gpu, "-n", photons]
        compare("remote", self.run([*self.options.through, *command])[1], "native", self.run(command)[1], "s")


def main() -> int:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=path, help="yoke-scatter")
    parser.add_argument(
        "--scenes", type=path, default=Path(__file__).resolve().parent / "../../apps/scatter/scenes"
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--mcx", type=path, help="MCX, built for this GPU")
    parser.add_argument("--mcxcl", type=path, help="MCX-CL, whose first OpenCL device must be the CPU")
    parser.add_argument("--mcml", type=path, help="MCML, built with -O3 -march=native -ffast-math")
    parser.add_argument("--through", type=str.split, help="for the remote row: 'yoke run --server ... --'")
    parser.add_argument("--gpu", default="gpu", help="what to pass as --device in place of gpu")
    parser.add_argument("--seeds", type=int, default=16, help="for the variance")
    parser.add_argument("--turns", type=int, default=5, help="for the split row; at least 2")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every count of photons")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder))
        for row in options.rows:
            getattr(benchmark, row)()
    return 0


if __name__ == "__main__":
    sys.exit(main())
