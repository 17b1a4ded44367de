"""Assertions that every type that a call sends is laid out by the rule in layouts.hpp."""

import re
from collections.abc import Iterator

from headers import HeaderError, Headers

RECORD = re.compile(r"(struct|union) ?\w* ?\{(.*)\}(.*)")


def declarations(body: str) -> Iterator[str]:
    """Those of data members, without their initial values."""
    depth = start = 0
    for at, letter in enumerate(body):
        depth += {"{": 1, "}": -1}.get(letter, 0)
        if depth != 0 or letter not in ";}":
            continue
        text = body[start : at + 1].strip()
        if letter == ";" or re.match(r"[^{=]*\)[^{]*\{", text):
            start = at + 1
            if RECORD.match(text):
                yield text[:-1]
            elif letter == ";" and text != ";" and not re.match("static |using |enum class ", text):
                yield re.sub(r" ?=[^,]*", "", text[:-1])


def names(declarators: str) -> list[tuple[str, str]]:
    """Each member's name, and the subscripts of its first element."""
    if function := re.search(r"\( ?\* ?(\w+) ?\)", declarators):
        return [(function[1], "")]
    found = []
    for each in declarators.split(","):
        if not (match := re.search(r"(?:^|[ *])([A-Za-z_]\w*) ?((?:\[[^]]*\] ?)*)$", each)):
            raise HeaderError(f"cannot tell the layout of `{declarators}`")
        found.append((match[1], "[0]" * match[2].count("[")))
    return found


def contents(record: str, path: str, headers: Headers) -> str:
    """An expression for where the rule puts the members of `record`, which is at `path` in a T."""
    match = RECORD.match(record)
    if not match:
        return "scalar"
    members = []
    for text in declarations(match[2]):
        if nested := RECORD.match(text):
            inner, declarators = text, nested[3].strip()
            if not declarators:
                members.append(contents(inner, path, headers))
                continue
        else:
            kind = re.sub(r"\b(const|struct|union) ", "", text).split()[0]
            inner, declarators = "" if "*" in text else headers.record(kind), text
        for name, first in names(declarators):
            inside = contents(inner, f"{path}{name}{first}.", headers)
            members.append(f"YOKE_MEMBER({path}{name}, {inside})")
    return f"{'in_turn' if match[1] == 'struct' else 'overlaid'}({{{', '.join(members)}}})"


def layout_checks(sent: set[str], headers: Headers) -> list[str]:
    checks = ["namespace layout {"]
    for index, name in enumerate(sorted(sent - {"void"})):
        checks.append(
            f"namespace type_{index} {{ using T = {name};\n"
            f"static_assert(placed<T>(0, {contents(headers.record(name), '', headers)}).by_the_rule,\n"
            f'"{name} may be laid out differently on another machine"); }}'
        )
    return [*checks, "}"]
