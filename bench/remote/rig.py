"""What the remote benchmarks share: a server, the routes to it, and how figures are printed."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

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


@contextmanager
def running(command: list[str], errors: TextIO | None = None) -> Iterator[subprocess.Popen[str]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def await_line(process: subprocess.Popen[str], pattern: str) -> str:
    """Reads its output up to the first match of `pattern`, and returns the match."""
    for line in process.stdout or ():
        if found := re.search(pattern, line):
            return found[0]
    raise RuntimeError(f"{process.args!r} ended early")


def show(*cells: str) -> None:
    widths = (-31, -9, 11, 11, 17, 11, 7, 2)
    padded = (
        cell.rjust(width) if width > 0 else cell.ljust(-width)
        for cell, width in zip(cells, widths, strict=True)
    )
    print("  ".join(padded).rstrip(), flush=True)


def formatted(value: float, unit: str) -> str:
    scale, places = {"µs": (1e6, 1), "ms": (1e3, 2), "GB/s": (1e-9, 3), "/s": (1, 0)}[unit]
    return f"{value * scale:,.{places}f} {unit}"


def verdict(met: bool, target: str) -> str:
    return f"{'met' if met else 'MISSED'}: {target}"


class Rig:
    """A server on loopback, for as long as `cleanup` lasts."""

    def __init__(self, options: argparse.Namespace, cleanup: ExitStack) -> None:
        self.options, self.cleanup = options, cleanup
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o711)
        self.yoke = str(options.build / "cli/yoke")
        self.relay = str(options.build / "tests/wire/yoke-relay")
        self.relay_tool = str(options.build / "tests/remote/relay_tool")
        self.work = str(options.build / "bench/remote/yoke-bench-remote-work")
        self.key = ["--key-file", str(self.folder / "keys/key")]
        serve = [self.yoke, "serve", "--listen", "127.0.0.1:0", "--code-cache", str(self.folder / "cache")]
        log = self.folder / "server.log"
        self.server = cleanup.enter_context(
            running([*serve, *self.key], cleanup.enter_context(log.open("w")))
        )
        try:
            self.address = await_line(self.server, r"(?<=--server )\S+")
        except RuntimeError:
            raise RuntimeError(log.read_text()) from None

    def through_relay(self, address: str, microseconds: int, megabits: int = 0) -> str:
        if microseconds == megabits == 0:
            return address
        command = [self.relay, address.split(":")[1], str(microseconds), str(megabits)]
        return await_line(self.cleanup.enter_context(running(command)), r"127\S+")

    def through_yoke(self, microseconds: int = 0, megabits: int = 0, stats: bool = True) -> Route:
        address = self.through_relay(self.address, microseconds, megabits)
        return Route(
            [self.yoke, "run", "--server", address, *self.key, *(["--stats"] if stats else []), "--"]
        )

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
