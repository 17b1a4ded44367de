"""What the benchmarks' scripts share: background processes, a GPU server behind a delay, and rows of a table.
Each folder that needs this has a link to it."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO


@contextmanager
def running(command: Sequence[str], errors: TextIO | None = None) -> Iterator[subprocess.Popen[str]]:
    """With pipes for its input and output. It is killed at the end."""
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


class Server:
    """The `yoke serve` of a build folder, on loopback, for as long as `cleanup` lasts."""

    def __init__(self, build: Path, cleanup: ExitStack, *options: str) -> None:
        self.build, self.cleanup = build, cleanup
        folder = Path(cleanup.enter_context(TemporaryDirectory()))
        folder.chmod(0o711)  # Root's workers run as another user.
        self.yoke = str(build / "cli/yoke")
        self.key = ["--key-file", str(folder / "keys/key")]
        serve = [self.yoke, "serve", "--listen", "127.0.0.1:0", "--code-cache", str(folder / "cache")]
        log = folder / "server.log"
        errors = cleanup.enter_context(log.open("w"))
        self.process = cleanup.enter_context(running([*serve, *self.key, *options], errors))
        try:
            self.address = await_line(self.process, r"(?<=--server )\S+")
        except RuntimeError:
            raise RuntimeError(log.read_text()) from None

    def relayed(self, address: str, microseconds: int, megabits: int = 0) -> str:
        """An address that leads to `address`, on loopback, with this round trip and rate."""
        if microseconds == megabits == 0:
            return address
        relay = str(self.build / "tests/wire/yoke-relay")
        command = [relay, address.split(":")[1], str(microseconds), str(megabits)]
        return await_line(self.cleanup.enter_context(running(command)), r"127\S+")

    def prefix(self, microseconds: int = 0, megabits: int = 0, stats: bool = False) -> list[str]:
        """What to put before a command for it to use this server over such a link."""
        address = self.relayed(self.address, microseconds, megabits)
        return [self.yoke, "run", "--server", address, *self.key, *(["--stats"] if stats else []), "--"]


def show_row(widths: Sequence[int], *cells: str) -> None:
    """A negative width aligns to the left."""
    padded = (cell.rjust(w) if w > 0 else cell.ljust(-w) for cell, w in zip(cells, widths, strict=False))
    print("  ".join(padded).rstrip(), flush=True)
