"""What the benchmarks of the mesh programs share: timed runs, a GPU server behind a delay, and tables."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# A profile from earlier runs would make later ones differ, and ranks may have to run as root.
QUIET = {"YOKE_PROFILE": "none", "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    output: str

    @property
    def report(self) -> Any:
        return json.loads(self.output)


def timed(command: Sequence[str], folder: Path | None = None, **variables: str) -> Run:
    """The whole process, from its start to its end."""
    start = time.perf_counter()
    environment = os.environ | QUIET | variables
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    # TeaLeaf fails a problem that it has no checksum for.
    if process.returncode != 0 and "Wallclock" not in output:
        raise RuntimeError(f"{' '.join(command)} gave status {process.returncode}")
    return Run(time.perf_counter() - start, usage.ru_maxrss * 1024, output)


@contextmanager
def running(command: Sequence[str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def await_line(process: subprocess.Popen[str], pattern: str) -> str:
    for line in process.stdout or ():
        if found := re.search(pattern, line):
            return found[0]
    raise RuntimeError(f"{process.args!r} ended early")


def has_gpu() -> bool:
    tool = shutil.which("nvidia-smi")
    return tool is not None and subprocess.run([tool, "-L"], capture_output=True, check=False).returncode == 0


@contextmanager
def sampling(quantity: str, wanted: bool) -> Iterator[list[float]]:
    """What nvidia-smi says of the first GPU, every 100 ms. The list is filled at the end."""
    samples: list[float] = []
    if not wanted:
        yield samples
        return
    query = [
        "nvidia-smi",
        "-i",
        "0",
        f"--query-gpu={quantity}",
        "--format=csv,noheader,nounits",
        "-lms",
        "100",
    ]
    with running(query) as process:
        yield samples
        process.terminate()
        samples.extend(float(line) for line in process.stdout or () if line.strip().isdigit())


class Build:
    """A build folder's programs. Its GPU server starts, on loopback, when it is first needed."""

    def __init__(self, root: Path, cleanup: ExitStack) -> None:
        self.root, self.cleanup = root.resolve(), cleanup
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o711)
        self.yoke = self.program("cli/yoke")
        self.heat = self.program("apps/heat/yoke-heat")
        self.key = ["--key-file", str(self.folder / "keys/key")]
        self.port = ""

    def program(self, path: str) -> str:
        return str(self.root / path)

    def remote(self, round_trip_ms: float) -> list[str]:
        """What to put before a command for it to use the GPU over a link with this much delay added."""
        if not self.port:
            serve = [
                self.yoke,
                "serve",
                "--listen",
                "127.0.0.1:0",
                "--code-cache",
                str(self.folder / "cache"),
            ]
            server = self.cleanup.enter_context(running([*serve, "--max-clients", "16", *self.key]))
            self.port = await_line(server, r"(?<=--server 127.0.0.1:)\d+")
        relay = [self.program("tests/wire/yoke-relay"), self.port, str(round(round_trip_ms * 1000))]
        address = await_line(self.cleanup.enter_context(running(relay)), r"127\S+")
        return [self.yoke, "run", "--server", address, *self.key, "--"]


def show(widths: Sequence[int], *cells: str) -> None:
    """A row of a table. A negative width aligns to the left."""
    padded = (cell.rjust(w) if w > 0 else cell.ljust(-w) for cell, w in zip(cells, widths, strict=False))
    print("  ".join(padded).rstrip(), flush=True)
