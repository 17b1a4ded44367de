"""The table of one maths library, joined with its headers. libraries/README.txt has its form."""

import re
import zlib
from dataclasses import dataclass, field

from headers import Argument, Function, Headers
from table import FLAGS, HANDLES, ROLES_OF_TYPES, TREATMENTS, Call, Parameter, TableError, position

# A library's place here is part of its functions' numbers, whichever of them a build has.
LIBRARIES = ("cublas", "cublasLt", "cufft", "curand", "cusparse", "cusolver", "cudnn")
FUNCTIONS_IN_EACH = 2048

NOTES = ("operand", "changed", "mode", "slot", "any", "widened", "resident")
NOTES_OF_TYPES = {
    "cudaDataType": "data_type",
    "cudaDataType_t": "data_type",
    "cublasComputeType_t": "compute_type",
    "cudnnDataType_t": "tensor_type",
}
RULE = re.compile(r"(.+?)(?:\[([\w$]+)\](?=[{:]))?(?:\{([\w$]+)\})?((?::\w+)+)")


@dataclass
class Rule:
    """What a line says of the parameters whose names match."""

    names: str = ""
    count: str | None = None
    typed_by: str | None = None
    meanings: frozenset[str] = frozenset()
    used: bool = False

    @staticmethod
    def read(word: str) -> "Rule":
        if not (match := RULE.fullmatch(word)):
            raise TableError(f"cannot read {word}")
        return Rule(match[1], match[2], match[3], frozenset(match[4][1:].split(":")))

    def covers(self, index: int, argument: Argument) -> bool:
        if self.names.startswith("$"):
            return self.names == f"${index}"
        # Some names are of a result in one function, and of a plain number in the next.
        of_pointers = self.meanings & {"in", "out", "inout", "scalar"}
        return bool(re.fullmatch(self.names, argument.name)) and (argument.is_pointer or not of_pointers)


@dataclass
class Library:
    name: str
    settings: dict[str, list[str]] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)

    @property
    def first_number(self) -> int:
        return (LIBRARIES.index(self.name) + 1) * FUNCTIONS_IN_EACH

    def is_object(self, kind: str) -> bool:
        return any(re.fullmatch(pattern, kind) for pattern in self.settings["objects"])


def object_kind(name: str) -> str:
    """A number for the type. cuBLAS's handles serve cuBLASLt, and descriptors serve as constant ones."""
    same = re.sub("Const|(?<=cublas)Lt", "", name)
    return f"{{first_object_kind + {zlib.crc32(same.encode()) % 60000}}}"


def role_of(argument: Argument, meanings: frozenset[str], on_host: bool, is_handle: bool) -> str:
    constant = argument.type.startswith("const ")
    if "scalar" in meanings:
        return "scalar" if constant else "scalar_result"
    if said := meanings & {"in", "out", "inout", "created", "destroyed", "scratch", "generated"}:
        return min(said)
    if not argument.is_pointer:
        return "handle" if is_handle else ROLES_OF_TYPES.get(argument.element, "value")
    if not on_host or "operand" in meanings or (constant and "plain" in meanings):
        return "value"
    return "in" if constant and not argument.element.endswith("*") else "out"


def describe(
    library: Library, function: Function, argument: Argument, rule: Rule, on_host: bool
) -> Parameter:
    element, meanings = argument.element, rule.meanings
    kind = object_kind(element) if library.is_object(element) else f"::{HANDLES.get(element, 'none')}"
    role = role_of(argument, meanings, on_host, kind != "::none")
    note = min(
        meanings & set(NOTES), default=NOTES_OF_TYPES.get(element, "none") if role == "value" else "none"
    )
    size = next((m for m in meanings if m.isdigit()), f"sizeof({element})")
    count = typed_by = -1
    if rule.typed_by:
        typed_by, size = position(function, rule.typed_by), "1" if role.startswith("scalar") else size
    if rule.count and rule.count.isdigit():
        size += f" * {rule.count}"
    elif rule.count:
        count = position(function, rule.count)

    if role == "value" and argument.is_pointer:
        if kind != "::none" or element == "char":
            raise TableError(f"{argument.name} cannot be in device memory")
        role, note, size = "in" if rule.count else "value", "none" if "plain" in meanings else "operand", "8"
    if role == "scratch":
        size = "1"
    if size == "sizeof(void)":
        raise TableError(f"say what {argument.name} points to")
    return Parameter(role, kind, size, count, False, typed_by, note)


def parse_sent(library: Library, call: Call, words: list[str], rules: list[Rule], headers: Headers) -> None:
    function = call.function
    call.treatment = next(word for word in words if word in TREATMENTS)
    # A wait for work brings what that work wrote.
    call.flags = set(words) & set(FLAGS) | ({"sync"} if "work" in words else set())
    for index, argument in enumerate(function.arguments):
        rule = next((each for each in rules if each.covers(index, argument)), Rule())
        rule.used = True
        described = describe(library, function, argument, rule, "host" in words)
        by_bytes = described.kind == "::none" and described.note != "operand" and "plain" not in rule.meanings
        sent = described.role in ("value", "in", "out", "inout") and argument.element not in ROLES_OF_TYPES
        if by_bytes and sent and not argument.element.endswith("*"):
            if headers.holds_pointers(argument.element):
                raise TableError(f"{argument.name} has pointers or handles in it")
            call.types_sent.add(argument.element)
        elif by_bytes and sent and call.treatment != "wait":
            raise TableError(f"{argument.name} is an address that comes back, so the call must wait")
        call.parameters.append(described)
    if call.treatment == "learned" and any(p.role in ("out", "inout") for p in call.parameters):
        raise TableError("a call with results cannot go one way")
    if call.returns:
        call.parameters.append(Parameter("out", "::none", f"sizeof({call.returns})", -1, False))


def read_library(name: str, text: str, headers: Headers) -> Library:
    library = Library(name)
    left = dict(headers.functions)
    for number, line in enumerate(text.splitlines(), 1):
        if not line or line.startswith("#"):
            continue
        pattern, *words = line.split()
        if pattern.startswith("@"):
            library.settings.setdefault(pattern[1:], []).extend(words)
            continue
        matched = [left.pop(each) for each in sorted(left) if re.fullmatch(pattern, each)]
        where = pattern
        try:
            if not matched:
                raise TableError("no function is left for it")
            keywords = {*TREATMENTS, *FLAGS, "own", "host", "unsupported"}
            rules = [Rule.read(word) for word in reversed(words) if word not in keywords]
            always = [Rule.read(word) for word in library.settings.get("always", [])]
            for function in [] if words == ["unsupported"] else matched:
                where = function.name
                library.calls.append(Call(function, "", own="own" in words, in_maths=True))
                if words != ["own"]:
                    parse_sent(library, library.calls[-1], words, rules + always, headers)
            if unused := [rule.names for rule in rules if not rule.used]:
                raise TableError(f"there is no parameter {unused[0]}")
        except TableError as error:
            raise TableError(f"{name}.txt:{number}: {where}: {error}") from None
    return library
