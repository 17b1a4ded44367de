"""What the benchmarks of the mesh programs share: timed runs, and samples of a GPU's state."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processes import Server, running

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
        self.yoke = self.program("cli/yoke")
        self.heat = self.program("apps/heat/yoke-heat")
        self.server: Server | None = None

    def program(self, path: str) -> str:
        return str(self.root / path)

    def remote(self, round_trip_ms: float) -> list[str]:
        """What to put before a command for it to use the GPU over a link with this much delay added."""
        self.server = self.server or Server(self.root, self.cleanup, "--max-clients", "16")
        return self.server.prefix(round(round_trip_ms * 1000))
