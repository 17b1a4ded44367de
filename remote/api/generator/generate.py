"""Generates both ends of the remote calls, and the manual's list of them, from calls.txt and the headers."""

import argparse
import sys
from pathlib import Path

import sources
from headers import HeaderError, Headers, exported_symbols
from layouts import layout_checks
from library_table import LIBRARIES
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("table", "preprocessed", "include", "output"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--libraries", nargs="*", help="the maths libraries of this build")
    given = parser.parse_args()

    headers = Headers(given.preprocessed.read_text(), r"(?:__cuda|cuda|cu|nvml)[A-Z]\w*")
    try:
        calls = read_table(given.table.read_text(), headers)
        # The first is among the bytes that go with a graph's node.
        checks = layout_checks({"CUmemAccessDesc"}.union(*(call.types_sent for call in calls)), headers)
    except (HeaderError, TableError) as error:
        sys.exit(str(error))
    symbols = exported_symbols(given.include)
    symbols |= {name for name in headers.functions if name.startswith("nvml")}
    typedefs = (given.include / "cudaTypedefs.h").read_text()
    maths = [name if name in given.libraries else "" for name in LIBRARIES]

    files = {
        "calls.hpp": sources.calls_header(calls),
        "signatures.cpp": sources.signatures(calls, checks, maths),
        "client_stubs.cpp": sources.client_stubs(calls, headers),
        "thunks.cpp": sources.thunks(calls, maths),
        "entry_points.inc": "\n".join(sources.entry_points(typedefs, symbols)) + "\n",
        "remote-functions.md": manual(calls),
    }
    for library in ("driver", "runtime", "nvml"):
        files[f"{library}_exports.cpp"] = sources.exports(library, calls, symbols)
    sources.write_changed(given.output, files)


if __name__ == "__main__":
    main()
