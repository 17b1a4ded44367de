"""Generates both ends of the remote calls, and the manual's list of them, from calls.txt and the headers."""

import argparse
import subprocess
import sys
from pathlib import Path

import sources
from headers import Headers
from table import Call, TableError, read_table

PREFACE = """# Functions on a remote GPU

Generated from `remote/api/calls.txt`. Each function's per-thread form works too. Any other function of these
libraries fails as not supported, and prints its name once. [CUDA on a remote GPU](remote-api.md) says which
calls wait, and what differs from a local GPU.

| Area | Runtime | Driver, or NVML |
|---|---|---|
"""


def manual(calls: list[Call]) -> str:
    listed = [c for c in calls if c.library != "worker" and not c.refusal and not c.name.startswith("__")]
    text = PREFACE
    for section in dict.fromkeys(call.section for call in listed):
        cells = [
            ", ".join(
                f"`{c.name}`" for c in listed if c.section == section and (c.library == "runtime") == side
            )
            for side in (True, False)
        ]
        text += f"| {section} | {' | '.join(cells)} |\n"
    return text


def exported(nm: str, library: Path) -> set[str]:
    listing = subprocess.check_output([nm, "--dynamic", "--defined-only", library], text=True)
    return {line.split()[-1].partition("@")[0] for line in listing.splitlines()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("table", "preprocessed", "typedefs", "driver", "runtime", "output"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--nm", default="nm")
    given = parser.parse_args()

    headers = Headers(given.preprocessed.read_text())
    try:
        calls = read_table(given.table.read_text(), headers)
    except TableError as error:
        sys.exit(str(error))
    symbols = exported(given.nm, given.driver) | exported(given.nm, given.runtime)
    symbols |= {name for name in headers.functions if name.startswith("nvml")}

    files = {
        "calls.hpp": sources.calls_header(calls),
        "signatures.cpp": sources.signatures(calls),
        "client_stubs.cpp": sources.client_stubs(calls, headers),
        "thunks.cpp": sources.thunks(calls),
        "entry_points.inc": "\n".join(sources.entry_points(given.typedefs.read_text(), symbols)) + "\n",
        "remote-functions.md": manual(calls),
    }
    for library in ("driver", "runtime", "nvml"):
        files[f"{library}_exports.cpp"] = sources.exports(library, calls, symbols)
    given.output.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = given.output / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    main()
