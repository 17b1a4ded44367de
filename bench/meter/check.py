#!/usr/bin/env python3
"""Usage: check.py accuracy YOKE PROGRAM...
       check.py overhead YOKE ROUNDS PROGRAM...

accuracy: meters the program while nvidia-smi samples GPU 0, and compares the joules.
overhead: runs a program of bench/suite alone, metered and traced, in turn, and compares the times it prints.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from itertools import pairwise
from pathlib import Path


def accuracy(yoke: str, program: list[str], folder: Path) -> None:
    query = "nvidia-smi --id=0 --query-gpu=timestamp,power.draw.instant --format=csv,noheader,nounits -lms 20"
    report = folder / "report.json"
    with (folder / "power").open("w") as log, subprocess.Popen(query.split(), stdout=log) as smi:
        try:
            timed = ["sh", "-c", 'date +%s.%N >"$0"; "$@" >/dev/null; date +%s.%N >>"$0"', f"{folder}/ends"]
            subprocess.run([yoke, "meter", "-o", report, "--", *timed, *program], check=True)
            time.sleep(0.2)
        finally:
            smi.terminate()
    begin, end = map(float, (folder / "ends").read_text().split())
    rows = re.findall(r"(.*), ([\d.]+)\n", (folder / "power").read_text())
    samples = [(datetime.strptime(at, "%Y/%m/%d %H:%M:%S.%f").timestamp(), float(p)) for at, p in rows]
    if samples[0][0] > begin or samples[-1][0] < end:
        sys.exit("nvidia-smi's samples do not cover the run")
    theirs = sum((p + q) / 2 * max(0.0, min(b, end) - max(a, begin)) for (a, p), (b, q) in pairwise(samples))
    ours = next(s for s in json.loads(report.read_text())["sensors"] if s["id"] == "gpu0")
    print(f"{ours['name']}, {end - begin:.2f} s: Yoke {ours['joules']:.1f} J, nvidia-smi {theirs:.1f} J")
    print(f"difference {ours['joules'] / theirs - 1:+.2%}")


def overhead(yoke: str, rounds: int, program: list[str], folder: Path) -> None:
    meter = [yoke, "meter", "--idle", "0", "-o", f"{folder}/report"]
    ways = {"alone": [], "metered": [*meter, "--"], "traced": [*meter, "--trace", f"{folder}/w.csv", "--"]}
    times: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(rounds):
        for way, prefix in ways.items():
            output = subprocess.check_output([*prefix, *program], text=True)
            times[way].append(float(re.findall(r"mean: (\S+)", output)[0]))
    for way, each in times.items():
        slower = statistics.median(each) / statistics.median(times["alone"]) - 1
        print(f"{way}: {slower:+.2%}, from", *(f"{seconds * 1e3:.4g}" for seconds in each), "ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        match sys.argv[1:]:
            case ["accuracy", yoke, *program] if program:
                accuracy(yoke, program, Path(folder))
            case ["overhead", yoke, rounds, *program] if program:
                overhead(yoke, int(rounds), program, Path(folder))
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
