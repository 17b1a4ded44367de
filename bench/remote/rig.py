"""What the remote benchmarks share: a server, the routes to it, and how figures are printed."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from processes import Server, show_row

DELAYS = {"loopback": 0, "1 ms": 1000}
TIME_LIMIT = 60


@dataclass
class Route:
    """One way for a program to reach the GPU."""

    prefix: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Result:
    output: str
    errors: str

    def figure(self, name: str) -> float:
        """The last number printed after `name`."""
        return float(re.findall(rf"{name} (\S+)", self.output)[-1])

    def statistic(self, function: str, column: int) -> int:
        """The sum of a column of `yoke run --stats`, over the rows that match `function`."""
        rows = [line.split() for line in self.errors.splitlines()]
        return sum(
            int(row[column].replace(",", "")) for row in rows if row and re.fullmatch(function, row[0])
        )

    @property
    def round_trips(self) -> int:
        return self.statistic("total", 2)


def show(*cells: str) -> None:
    show_row((-31, -9, 11, 11, 17, 11, 7, 2), *cells)


def formatted(value: float, unit: str) -> str:
    scale, places = {"µs": (1e6, 1), "ms": (1e3, 2), "GB/s": (1e-9, 3), "/s": (1, 0)}[unit]
    return f"{value * scale:,.{places}f} {unit}"


def verdict(met: bool, target: str) -> str:
    return f"{'met' if met else 'MISSED'}: {target}"


class Rig:
    """A server on loopback, for as long as `cleanup` lasts."""

    def __init__(self, options: argparse.Namespace, cleanup: ExitStack) -> None:
        self.options = options
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.relay_tool = str(options.build / "tests/remote/relay_tool")
        self.work = str(options.build / "bench/remote/yoke-bench-remote-work")
        self.server = Server(options.build, cleanup)

    def through_yoke(self, microseconds: int = 0, megabits: int = 0, stats: bool = True) -> Route:
        return Route(self.server.prefix(microseconds, megabits, stats))

    def run(self, route: Route, command: list[str]) -> Result:
        done = subprocess.run(
            [*route.prefix, *command],
            env=os.environ | route.environment,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT,
            check=False,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} gave status {done.returncode}\n{done.stderr}")
        return Result(done.stdout, done.stderr)


def path(text: str) -> Path:
    return Path(text).resolve()


def run_rows(kind: type[Rig], parser: argparse.ArgumentParser, rows: tuple[str, ...], peer: str = "") -> int:
    """Each row is a method of `kind`."""
    parser.add_argument("build", type=path, help="a build folder with the tests and -DYOKE_BENCHMARKS=ON")
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows, metavar="ROW", help=", ".join(rows))
    options = parser.parse_args()

    status = 0
    with ExitStack() as cleanup:
        try:
            benchmark = kind(options, cleanup)
        except (OSError, RuntimeError) as problem:
            parser.exit(1, f"cannot start the server: {problem}\n")
        show("", "Link", "Native", "Yoke", "Round trips", peer, peer and "Lead", "Target")
        for row in options.rows:
            try:
                getattr(benchmark, row)()
            except (OSError, RuntimeError, subprocess.TimeoutExpired) as problem:
                print(f"{row}: {problem}", file=sys.stderr)
                status = 1
    return status
