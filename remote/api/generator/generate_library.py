"""Generates both ends of one maths library's calls, from its table and its headers."""

import argparse
import re
import sys
from pathlib import Path

import sources
from headers import HeaderError, Headers
from layouts import layout_checks
from library_table import Library, read_library
from table import Call, TableError


def erased(call: Call) -> list[str]:
    """Its parameters' types, with one type for all pointers. That leaves few kinds of function to call."""
    return ["void*" if each.is_pointer else each.element for each in call.function.arguments]


def signatures(library: Library, headers: Headers) -> str:
    title, file = library.settings["library"]
    statuses = ", ".join(library.settings["statuses"])
    digest = sources.digest(library.calls)
    body = layout_checks(set().union(*(call.types_sent for call in library.calls)), headers)
    body += sources.signature_rows(library.calls)
    body.append("static_assert(std::size(all) <= functions_in_each_table);")
    body.append(
        f"extern const maths_library {library.name}_table;\n"
        f"constinit const maths_library {library.name}_table{{"
        f'"{title}", "{file}", all, layout::with_sizes({digest}, all), {{{statuses}}}}};'
    )
    return sources.source([f"api/libraries/{library.name}.hpp", "api/layouts.hpp"], body)


def thunks(library: Library) -> str:
    bodies: dict[str, int] = {}
    rows = []
    for call in library.calls:
        types = [each.type for each in call.function.arguments] if call.library == "worker" else erased(call)
        values = ", ".join(f"argument<{each}>(all[{i}])" for i, each in enumerate(types))
        work = f"reinterpret_cast<{call.function.result} (*)({', '.join(types)})>(real)({values})"
        if call.library == "worker":
            body = f"operation::{call.name}({values}); return 0;"
        elif call.returns:
            body = f"*argument<{call.returns}*>(all[{len(types)}]) = {work}; return 0;"
        else:
            body = f"return library_status({work});" if call.fails_by_throwing else f"{work}; return 0;"
        rows.append(f"thunk_{bodies.setdefault(body, len(bodies))}," if call.is_sent else "nullptr,")
    used = set(rows)
    lines = [
        f"static int thunk_{number}(void* real, void* const* all) {{ {body} }}"
        for body, number in bodies.items()
        if f"thunk_{number}," in used
    ]
    lines += [f"extern const library_thunk {library.name}_thunks[];"]
    lines += [f"const library_thunk {library.name}_thunks[] = {{", *rows, "};"]
    return sources.source([f"api/libraries/{library.name}.hpp", "worker/libraries.hpp"], lines)


def calls_header(library: Library) -> str:
    """What the client's hand-written functions define and call."""
    body = ["#pragma GCC visibility push(default)\nnamespace api {"]
    body += [sources.declaration(call) for call in library.calls if call.own]
    body += ["}\n#pragma GCC visibility pop\nnamespace server {"]
    for number, call in enumerate(library.calls, library.first_number):
        if call.is_sent and not call.returns:
            body.append(f"inline {sources.stub(call, number, 'forward_to_library')}  // NOLINT")
    includes = [f"api/libraries/{library.name}.hpp", "client/library_calls.hpp"]
    return "#pragma once\n" + sources.source(includes, [*body, "}"])


def export_body(call: Call, number: int) -> str:
    given = sources.arguments(call.function, "&")
    if call.own:
        return sources.entering(call, number, per_thread=False)
    if call.fails_by_throwing:
        status = f"call_library({number}, all)"
        return f"const void* all[] = {{{given or 'nullptr'}}}; return {call.function.result}({status});"
    if not call.returns:
        return f"const void* all[] = {{{given}}}; call_library({number}, all);"
    return (
        f"{call.returns} answer{{}}; auto* place = &answer;"
        f" const void* all[] = {{{given + ', ' if given else ''}&place}}; call_library({number}, all);"
        f" return {'kept_text(answer)' if call.returns == 'short_text' else 'answer'};"
    )


def exports(library: Library, include: Path) -> str:
    files = [include / name for name in library.settings["exports"]]
    text = "".join(each.read_text(encoding="latin-1") for each in files if each.exists())
    symbols = set(re.findall(r"(?:WIN|[A-Z])API\s+(cu\w+)\s*\(", text))
    numbered = {call.name: (n, call) for n, call in enumerate(library.calls, library.first_number)}
    body = []
    for symbol in sorted(symbols | {call.name for call in library.calls if call.library != "worker"}):
        if symbol in numbered:
            number, call = numbered[symbol]
            body.append(sources.export(symbol, call.function, export_body(call, number)))
        else:
            body.append(
                sources.export(symbol, None, f'return unsupported({library.first_number}, "{symbol}");')
            )
    return sources.exporting([f"{library.name}_calls.hpp", "client/entry.hpp"], body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("table", "preprocessed", "include", "output"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    given = parser.parse_args()

    name = given.table.stem
    # cuBLASLt's header includes cuBLAS's, and cuSOLVER's both of those.
    headers = Headers(given.preprocessed.read_text(), rf"{name}(?!Lt)[A-Z]\w*")
    try:
        library = read_library(name, given.table.read_text(), headers)
        files = {
            f"{name}_signatures.cpp": signatures(library, headers),
            f"{name}_thunks.cpp": thunks(library),
            f"{name}_calls.hpp": calls_header(library),
            f"{name}_exports.cpp": exports(library, given.include),
        }
    except (HeaderError, TableError) as error:
        sys.exit(str(error))
    sources.write_changed(given.output, files)


if __name__ == "__main__":
    main()
