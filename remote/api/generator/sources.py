"""The C++ sources of both ends."""

import hashlib
import re
from pathlib import Path

from headers import Function, Headers
from table import FLAGS, Call, library_of


def source(includes: list[str], body: list[str]) -> str:
    lines = ["// Generated from a table of calls.", *(f'#include "{name}"' for name in includes)]
    return "\n".join([*lines, "namespace yoke::remote {", *body, "}", ""])


def write_changed(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = folder / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


def parameters(function: Function, named: bool = True) -> str:
    return ", ".join(f"{each.type} a{i}" if named else each.type for i, each in enumerate(function.arguments))


def arguments(function: Function, prefix: str = "") -> str:
    return ", ".join(f"{prefix}a{i}" for i in range(len(function.arguments)))


def result(call: Call) -> str:
    return "void" if call.fails_by_throwing else call.function.result


def declaration(call: Call) -> str:
    return f"{result(call)} {call.name}({parameters(call.function, named=False)});  // NOLINT"


def stub(call: Call, number: int, sender: str, scope: str = "") -> str:
    listed = arguments(call.function, "&") or "nullptr"
    head = f"void {scope}{call.name}({parameters(call.function)})"
    return f"{head} {{ const void* all[] = {{{listed}}}; {sender}({number}, all); }}"


def calls_header(calls: list[Call]) -> str:
    body = ["#pragma GCC visibility push(default)\nnamespace api {"]
    body += [declaration(call) for call in calls if call.library != "worker"]
    body += ["}\n#pragma GCC visibility pop\nnamespace server {"]
    body += [declaration(call) for call in calls if call.is_sent]
    return "#pragma once\n" + source(["api/declarations.hpp"], [*body, "}"])


def signature_rows(calls: list[Call]) -> list[str]:
    """Defines `all`."""
    lists: dict[str, int] = {}
    rows = []
    for call in calls:
        described = ", ".join(
            f"{{role::{p.role}, handle_kind{p.kind}, {p.size}, {p.count}, {p.typed_by}, note::{p.note}}}"
            for p in call.parameters
        )
        flags = ", ".join(str(flag in call.flags).lower() for flag in FLAGS)
        listed = f"parameters_{lists.setdefault(described, len(lists))}" if described else "{}"
        rows.append(
            f'{{"{call.name}", library::{call.library}, treatment::{call.treatment}, {flags}, {listed}}},'
        )
    body = [f"constexpr parameter parameters_{number}[] = {{{text}}};" for text, number in lists.items()]
    body.append(f"static_assert({max(len(call.parameters) for call in calls)} <= most_parameters);")
    return [*body, "constexpr signature all[] = {", *rows, "};"]


def digest(calls: list[Call]) -> str:
    text = repr([(call.name, call.parameters) for call in calls])
    return "0x" + hashlib.sha256(text.encode()).hexdigest()[:16]


def one_for_each(maths: list[str], declared: str, defined: str, element: str) -> list[str]:
    """An array with something of each maths library, and null for one that is left out."""
    elements = ", ".join(element.format(name) if name else "nullptr" for name in maths)
    return [*(declared.format(name) for name in maths if name), f"{defined} = {{{elements}}};"]


def signatures(calls: list[Call], layout_checks: list[str], maths: list[str]) -> str:
    body = [*layout_checks, *signature_rows(calls), "const std::span<const signature> signatures = all;"]
    # NVML's calls come last and are left out, so that an end built without them still matches.
    seed = f"{digest([call for call in calls if call.library != 'nvml'])} + CUDA_VERSION / 1000"
    body.append(f"constinit const std::uint64_t table_hash = layout::with_sizes({seed}, all);")
    tables = "const std::array<const maths_library*, most_maths_libraries> maths_libraries"
    body += one_for_each(maths, "extern const maths_library {}_table;", tables, "&{}_table")
    return source(["api/declarations.hpp", "api/layouts.hpp"], body)


def alias_body(call: Call, targets: dict[str, Call]) -> str:
    target, *given = call.alias
    wanted = targets[target].function.arguments
    given = given or [f"${i}" for i in range(len(call.function.arguments))]
    converted = [
        f"convert<{argument.type}>(a{word[1:]})" if word.startswith("$") else word
        for argument, word in zip(wanted, given, strict=True)
    ]
    return f"api::{target}({', '.join(converted)});"


def client_stubs(calls: list[Call], headers: Headers) -> str:
    targets = {call.name: call for call in calls}
    body = []
    for number, call in enumerate(calls):
        function = call.function
        head = f"{call.name}({parameters(function)})"
        if call.is_sent:
            body.append(stub(call, number, "forward", "server::"))
        if call.alias:
            body.append(f"void api::{head} {{ {alias_body(call, targets)} }}")
        elif call.refusal:
            body.append(f'void api::{head} {{ refuse("{call.refusal}"); }}')
        elif not call.own and call.library != "worker":
            body.append(f"void api::{head} {{ server::{call.name}({arguments(function)}); }}")
    body.append("const char* status_name(library from, int status) {")
    for library, tag in (("driver", "cudaError_enum"), ("runtime", "cudaError"), ("nvml", "nvmlReturn_enum")):
        body.append(f"if (from == library::{library}) switch (status) {{")
        body += [
            f'case {value}: return "{name}";' for value, name in sorted(headers.enumerators(tag).items())
        ]
        body.append("default: break; }")
    body.append("return nullptr; }")
    return source(["client/forward.hpp", "client/convert.hpp", "client/entry.hpp"], body)


def thunks(calls: list[Call], maths: list[str]) -> str:
    body, names = [], []
    for number, call in enumerate(calls):
        names.append(f"thunk_{number}," if call.is_sent else "nullptr,")
        if not call.is_sent:
            continue
        values = [f"*static_cast<{each.type}*>(all[{i}])" for i, each in enumerate(call.function.arguments)]
        body.append(f"static int thunk_{number}(void* const* all) {{")
        if call.library == "worker":
            body.append(f"operation::{call.name}({', '.join(values)}); return 0; }}")
            continue
        held = [(p.role, values[i]) for i, p in enumerate(call.parameters) if p.holds]
        body += [f"bring_in({value});" for role, value in held if role != "out"]
        body.append(f"const int status = YOKE_REAL({call.name})({', '.join(values)});")
        body += [f"hand_out({value});" for role, value in held if role != "in"]
        body.append("return status; }")
    body += [
        "constexpr thunk all_thunks[] = {",
        *names,
        "};",
        "const std::span<const thunk> thunks = all_thunks;",
    ]
    tables = "const std::array<const library_thunk*, most_maths_libraries> library_thunks"
    body += one_for_each(maths, "extern const library_thunk {}_thunks[];", tables, "{}_thunks")
    return source(["worker/cuda.hpp", "worker/libraries.hpp", "worker/structures.hpp"], body)


def entry_points(typedefs: str, symbols: set[str]) -> list[str]:
    """Which symbol each name means from each CUDA version on. The last version has the last symbol."""
    versions: dict[str, set[int]] = {}
    for name, version in re.findall(r"\*PFN_(cu\w+)_v(\d{4,})\)", typedefs):
        versions.setdefault(name, set()).add(int(version))
    rows = []
    for name, since in sorted(versions.items()):
        variants = [each for each in (name, *(f"{name}_v{n}" for n in range(2, 9))) if each in symbols]
        pairs = zip(sorted(since, reverse=True), reversed(variants), strict=False)
        rows += [f'{{"{name}", {version}, "{symbol}"}},' for version, symbol in pairs]
    return rows


def entering(call: Call, number: int, per_thread: bool) -> str:
    """The body of an export that calls api::NAME."""
    work = f"return api::{call.name}({arguments(call.function)});"
    if not call.fails_by_throwing:
        return work
    entered = f"enter({number}, {str(per_thread).lower()}, [&] {{ {work} }})"
    return f"return static_cast<{call.function.result}>({entered});"


def export(symbol: str, function: Function | None, body: str) -> str:
    """A label gives it its name, so that it does not clash with a header."""
    function = function or Function(symbol, "int", ())
    head = f"{function.result} export{symbol}({parameters(function)})"
    return f'{head} asm("{symbol}");\n{head} {{ {body} }}'


def exporting(includes: list[str], body: list[str]) -> str:
    return source(includes, ["#pragma GCC visibility push(default)", *body, "#pragma GCC visibility pop"])


def exports(library: str, calls: list[Call], symbols: set[str]) -> str:
    """Every symbol of the real library."""
    numbered = {call.name: (number, call) for number, call in enumerate(calls) if call.library == library}
    body = []
    for symbol in sorted(s for s in symbols | numbered.keys() if library_of(s) == library):
        name = re.sub("_pt(sz|ds)$", "", symbol)
        if name in numbered:
            number, call = numbered[name]
            body.append(export(symbol, call.function, entering(call, number, name != symbol)))
        else:
            sibling = next(iter(numbered.values()))[0]
            body.append(export(symbol, None, f'return unsupported({sibling}, "{symbol}");'))
    return exporting(["client/entry.hpp"], body)
