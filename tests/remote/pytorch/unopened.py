"""Usage: unshare --mount unopened.py COMMAND... Fails if the command opens an NVIDIA device file.

In this mount namespace each of those files is covered by a plain one, which inotify watches."""

import ctypes
import os
import select
import subprocess
import sys
import tempfile
from pathlib import Path

IN_OPEN = 0x20

devices = [
    each for each in [*Path("/dev").glob("nvidia*"), *Path("/dev").glob("nvidia*/*")] if not each.is_dir()
]
assert devices, "there are no device files to watch"
libc = ctypes.CDLL(None)
with tempfile.NamedTemporaryFile() as cover:
    for each in devices:
        subprocess.run(["mount", "--bind", cover.name, each], check=True)
    watch = libc.inotify_init()
    assert libc.inotify_add_watch(watch, cover.name.encode(), IN_OPEN) >= 0

    devices[0].open().close()
    assert select.select([watch], [], [], 5)[0], "the watch does not see an opening"
    os.read(watch, 4096)

    status = subprocess.run(sys.argv[1:], check=False).returncode
    if select.select([watch], [], [], 0)[0]:
        sys.exit("an NVIDIA device file was opened")
sys.exit(status)
