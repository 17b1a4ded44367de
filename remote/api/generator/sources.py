"""The C++ sources of both ends."""

import hashlib
import re

from headers import Function, Headers
from table import FLAGS, Call, library_of


def source(includes: list[str], body: list[str]) -> str:
    lines = ["// Generated from calls.txt.", *(f'#include "{name}"' for name in includes)]
    return "\n".join([*lines, "namespace yoke::remote {", *body, "}", ""])


def parameters(function: Function, named: bool = True) -> str:
    return ", ".join(f"{each.type} a{i}" if named else each.type for i, each in enumerate(function.arguments))


def arguments(function: Function, prefix: str = "") -> str:
    return ", ".join(f"{prefix}a{i}" for i in range(len(function.arguments)))


def result(call: Call) -> str:
    return "void" if call.fails_by_throwing else call.function.result


def calls_header(calls: list[Call]) -> str:
    def declare(call: Call) -> str:
        return f"{result(call)} {call.name}({parameters(call.function, named=False)});  // NOLINT"

    body = ["#pragma GCC visibility push(default)\nnamespace api {"]
    body += [declare(call) for call in calls if call.library != "worker"]
    body += ["}\n#pragma GCC visibility pop\nnamespace server {"]
    body += [declare(call) for call in calls if call.is_sent]
    return "#pragma once\n" + source(["api/declarations.hpp"], [*body, "}"])


def signatures(calls: list[Call], layout_checks: list[str]) -> str:
    body, rows = list(layout_checks), []
    for number, call in enumerate(calls):
        described = [
            f"{{role::{p.role}, handle_kind::{p.kind}, {p.size}, {p.count}}}" for p in call.parameters
        ]
        if described:
            body.append(f"constexpr parameter parameters_{number}[] = {{{', '.join(described)}}};")
            body.append(f"static_assert(std::size(parameters_{number}) <= most_parameters);")
        flags = ", ".join(str(flag in call.flags).lower() for flag in FLAGS)
        listed = f"parameters_{number}" if described else "{}"
        rows.append(
            f'{{"{call.name}", library::{call.library}, treatment::{call.treatment}, {flags}, {listed}}},'
        )
    # NVML's calls come last and are left out, so that an end built without them still matches.
    shared = repr([(c.function.name, c.parameters) for c in calls if c.library != "nvml"])
    digest = hashlib.sha256(shared.encode()).hexdigest()[:16]
    body += [
        "constexpr signature all[] = {",
        *rows,
        "};",
        "const std::span<const signature> signatures = all;",
    ]
    seed = f"0x{digest} + CUDA_VERSION / 1000"
    body.append(f"constinit const std::uint64_t table_hash = layout::with_sizes({seed}, all);")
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
            listed = arguments(function, "&") or "nullptr"
            body.append(
                f"void server::{head} {{ const void* all[] = {{{listed}}}; forward({number}, all); }}"
            )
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


def thunks(calls: list[Call]) -> str:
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
    return source(["worker/cuda.hpp", "worker/structures.hpp"], body)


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


def exports(library: str, calls: list[Call], symbols: set[str]) -> str:
    """Every symbol of the real library. Labels give them their names, so that none clashes with a header."""
    numbered = {call.name: (number, call) for number, call in enumerate(calls) if call.library == library}
    body = ["#pragma GCC visibility push(default)"]
    for index, symbol in enumerate(sorted(s for s in symbols | numbered.keys() if library_of(s) == library)):
        name = re.sub("_pt(sz|ds)$", "", symbol)
        if name in numbered:
            number, call = numbered[name]
            head = f"{call.function.result} export_{index}({parameters(call.function)})"
            work = f"return api::{name}({arguments(call.function)});"
            if call.fails_by_throwing:
                entered = f"enter({number}, {str(name != symbol).lower()}, [&] {{ {work} }})"
                work = f"return static_cast<{call.function.result}>({entered});"
        else:
            head = f"int export_{index}()"
            work = f'return unsupported(library::{library}, "{symbol}");'
        body.append(f'{head} asm("{symbol}");\n{head} {{ {work} }}')
    return source(["client/entry.hpp"], [*body, "#pragma GCC visibility pop"])
