#!/usr/bin/env python3
"""Times CUDA programs natively and through Yoke in one run: on loopback, and through a relay that adds a
1 ms round trip. TLS is on. Beside each time are the round trips of that whole process, start included."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from processes import await_line, running
from rig import DELAYS, TIME_LIMIT, Result, Rig, Route, formatted, path, run_rows, show, verdict

ROWS = ("launch", "read", "allocate", "copy", "capped", "cloverleaf", "clients", "idle")
GIGABIT = 125e6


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


class Benchmark(Rig):
    def run_lupine(self, microseconds: int, command: list[str]) -> Result | None:
        if not self.options.lupine:
            return None
        folder, port = self.options.lupine
        variables = {
            "LUPINE_SERVER": self.server.relayed(f"127.0.0.1:{port}", microseconds),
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
        paused = self.run(Route(), [self.work, "paused"]).figure("seconds")
        show("The same after 1 ms idle", "", formatted(paused, "µs"), "", "", "", "", "")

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
            note = verdict(ours.round_trips <= 1.05 * waits, f"round trips at most 1.05x its {waits:,} waits")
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
            ends = {"client": family(client.pid), "server": family(self.server.process.pid)}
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cloverleaf", nargs=2, type=path, metavar=("PROGRAM", "DECK"), help="built with -cudart shared"
    )
    parser.add_argument(
        "--lupine",
        nargs=2,
        metavar=("FOLDER", "PORT"),
        help="its libcuda.so.1, and its server on this machine",
    )
    return run_rows(Benchmark, parser, ROWS, "Lupine")


if __name__ == "__main__":
    sys.exit(main())
