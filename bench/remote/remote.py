#!/usr/bin/env python3
"""Times CUDA programs natively and through Yoke in one run: on loopback, and through a relay that adds a
1 ms round trip. TLS is on. Beside each time are the round trips of that whole process, start included."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

ROWS = ("launch", "read", "allocate", "copy", "capped", "cloverleaf", "clients", "idle")
DELAYS = {"loopback": 0, "1 ms": 1000}
GIGABIT = 125e6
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


def family(root: int) -> list[int]:
    """A process and its descendants."""
    children = subprocess.run(["pgrep", "-P", str(root)], capture_output=True, text=True, check=False)
    return [root, *(each for child in children.stdout.split() for each in family(int(child)))]


def cpu_seconds(processes: list[int]) -> float:
    threads = (path for each in processes for path in Path(f"/proc/{each}/task").iterdir())
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def resident_bytes(processes: list[int]) -> int:
    pages = sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in processes)
    return pages * os.sysconf("SC_PAGE_SIZE")


def show(*cells: str) -> None:
    widths = (-31, -9, 11, 11, 17, 11, 7, 2)
    padded = (
        cell.rjust(width) if width > 0 else cell.ljust(-width)
        for cell, width in zip(cells, widths, strict=True)
    )
    print("  ".join(padded).rstrip(), flush=True)


def formatted(value: float, unit: str) -> str:
    scale, places = {"µs": (1e6, 1), "ms": (1e3, 0), "GB/s": (1e-9, 3), "/s": (1, 0)}[unit]
    return f"{value * scale:,.{places}f} {unit}"


def verdict(met: bool, target: str) -> str:
    return f"{'met' if met else 'MISSED'}: {target}"


class Benchmark:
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

    def run_lupine(self, microseconds: int, command: list[str]) -> Result | None:
        if not self.options.lupine:
            return None
        folder, port = self.options.lupine
        variables = {
            "LUPINE_SERVER": self.through_relay(f"127.0.0.1:{port}", microseconds),
            "LD_LIBRARY_PATH": f"{Path(folder).resolve()}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        }
        try:
            return self.run(Route(environment=variables), command)
        except (RuntimeError, subprocess.TimeoutExpired) as problem:
            print(f"Lupine: {problem}", file=sys.stderr)
            return None

    def everywhere(self, command: list[str]) -> Iterator[tuple[str, Result, Result, Result | None]]:
        """For each link, its name and the results of the native run, Yoke and Lupine."""
        native = self.run(Route(), command)
        for link, delay in DELAYS.items():
            yield link, native, self.run(self.through_yoke(delay), command), self.run_lupine(delay, command)

    @staticmethod
    def report(
        title: str, name: str, unit: str, runs: tuple[str, Result, Result, Result | None], note: str
    ) -> None:
        link, native, ours, peer = runs
        trips = f"{ours.round_trips:,}" + (
            f" in {ours.figure('repeats'):,.0f}" if "repeats" in ours.output else ""
        )
        rival = ["", ""]
        if peer:
            lead = peer.figure(name) / ours.figure(name)
            rival = [formatted(peer.figure(name), unit), f"{1 / lead if unit == 'GB/s' else lead:.2f}x"]
        figures = (formatted(each.figure(name), unit) for each in (native, ours))
        show(title, link, *figures, trips, *rival, note)

    def against_native(self, row: str, title: str, most: float) -> None:
        for runs in self.everywhere([self.work, row]):
            ratio = runs[2].figure("seconds") / runs[1].figure("seconds")
            self.report(
                title, "seconds", "µs", runs, verdict(ratio <= most, f"{ratio:.2f}x native, at most {most}")
            )

    def launch(self) -> None:
        self.against_native("launch", "Queued launch, error check", 1.1)

    def allocate(self) -> None:
        self.against_native("allocate", "Allocate, upload, launch, free", 2)

    def read(self) -> None:
        for runs in self.everywhere([self.work, "read"]):
            trip = float(self.run(Route(), [self.relay_tool, "round-trip", str(DELAYS[runs[0]])]).output)
            most = runs[1].figure("seconds") + trip + 10e-6
            target = f"at most {formatted(most, 'µs')}, with a TLS round trip of {formatted(trip, 'µs')}"
            self.report(
                "Launch, read 4 bytes",
                "seconds",
                "µs",
                runs,
                verdict(runs[2].figure("seconds") <= most, target),
            )

    def copy(self) -> None:
        for runs in self.everywhere([self.work, "copy"]):
            for way in ("up", "down"):
                note = verdict(runs[2].figure(way) >= 5e9, "at least 5 GB/s") if runs[0] == "loopback" else ""
                self.report(f"256 MiB pageable, {way}", way, "GB/s", runs, note)

    def capped(self) -> None:
        ours = self.run(self.through_yoke(megabits=1000), [self.work, "capped"])
        for way in ("up", "down"):
            share = ours.figure(way) / GIGABIT
            note = verdict(share >= 0.95, f"{share:.1%} of the link, at least 95%")
            rate = formatted(ours.figure(way), "GB/s")
            show(f"256 MiB pageable, {way}", "1 Gbit/s", "", rate, str(ours.round_trips), "", "", note)

    def cloverleaf(self) -> None:
        if not self.options.cloverleaf:
            return
        program, deck = self.options.cloverleaf
        for runs in self.everywhere([str(program), "--in", str(deck)]):
            link, native, ours, _ = runs
            if not all("Outcome: PASSED" in each.output for each in runs[1:] if each):
                raise RuntimeError("CloverLeaf's own check failed")
            ratio = ours.figure("Wall clock") / native.figure("Wall clock")
            # Of its copies, each download takes one round trip, and no upload takes any.
            waits = ours.statistic(r"cuda\w+Synchronize", 1) + ours.statistic("cudaMemcpy", 2)
            note = verdict(
                ours.round_trips <= 1.05 * waits, f"round trips at most 1.05x its {waits:,} waits"
            )
            if link == "loopback":
                note = f"{verdict(ratio <= 1.3, f'{ratio:.2f}x native, at most 1.3')}; {note}"
            self.report("CloverLeaf, its own clock", "Wall clock", "ms", runs, note)

    def steps_a_second(self, route: Route) -> tuple[float, float]:
        """The total rate of 8 clients that start together, and their steps."""
        with ExitStack() as stack:
            clients = [stack.enter_context(running([*route.prefix, self.work, "clients"])) for _ in range(8)]
            for client in clients:
                await_line(client, "ready")
            for client in clients:
                print(file=client.stdin, flush=True)
            results = [Result(client.communicate(timeout=TIME_LIMIT)[0], "") for client in clients]
            if any(client.returncode != 0 for client in clients):
                raise RuntimeError("one of 8 clients failed")
        return sum(1 / each.figure("seconds") for each in results), sum(
            each.figure("repeats") for each in results
        )

    def clients(self) -> None:
        native, _ = self.steps_a_second(Route())
        ours, _ = self.steps_a_second(self.through_yoke(stats=False))
        note = verdict(ours >= 0.9 * native, f"{ours / native:.2f}x native, at least 0.9")
        show(
            "8 clients, solver steps",
            "loopback",
            formatted(native, "/s"),
            formatted(ours, "/s"),
            "",
            "",
            "",
            note,
        )

    def idle(self) -> None:
        seconds = 1.0
        with running([*self.through_yoke(stats=False).prefix, self.work, "idle"]) as client:
            await_line(client, "ready")
            time.sleep(0.2)
            ends = {"client": family(client.pid), "server": family(self.server.pid)}
            before = {name: cpu_seconds(processes) for name, processes in ends.items()}
            time.sleep(seconds)
            for name, processes in ends.items():
                load = (cpu_seconds(processes) - before[name]) / seconds
                show(
                    f"Idle {name}, of a core",
                    "loopback",
                    "",
                    f"{load:.2%}",
                    "",
                    "",
                    "",
                    verdict(load < 0.01, "under 1%"),
                )
            size = resident_bytes(ends["client"]) / 1e6
            show(
                "Idle client and `yoke run`",
                "loopback",
                "",
                f"{size:.1f} MB",
                "",
                "",
                "",
                verdict(size < 50, "under 50"),
            )
            client.communicate(timeout=TIME_LIMIT)


def main() -> int:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=path, help="a build folder with the tests and -DYOKE_BENCHMARKS=ON")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument(
        "--cloverleaf", nargs=2, type=path, metavar=("PROGRAM", "DECK"), help="built with -cudart shared"
    )
    parser.add_argument(
        "--lupine",
        nargs=2,
        metavar=("FOLDER", "PORT"),
        help="its libcuda.so.1, and its server on this machine",
    )
    options = parser.parse_args()

    status = 0
    with ExitStack() as cleanup:
        try:
            benchmark = Benchmark(options, cleanup)
        except (OSError, RuntimeError) as problem:
            parser.exit(1, f"cannot start the server: {problem}\n")
        show("", "Link", "Native", "Yoke", "Round trips", "Lupine", "Lead", "Target")
        for row in options.rows:
            try:
                getattr(benchmark, row)()
            except (OSError, RuntimeError, subprocess.TimeoutExpired) as problem:
                print(f"{row}: {problem}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
