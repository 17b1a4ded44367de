"""The table of calls, joined with the headers' declarations."""

import re
from dataclasses import dataclass, field

from headers import Argument, Function, Headers

TREATMENTS = ("wait", "cached", "learned", "send")
FLAGS = ("work", "sync", "forgets", "allocates", "always", "starts")
STATUS = re.compile(r"CUresult|cudaError_t|nvmlReturn_t|cu\w+Status_t|cufftResult")
HANDLES = {
    name: kind
    for kind, names in {
        "context": "CUcontext",
        "stream": "CUstream cudaStream_t",
        "event": "CUevent cudaEvent_t",
        "array": "CUarray cudaArray_t cudaArray_const_t",
        "mipmap": "CUmipmappedArray cudaMipmappedArray_t cudaMipmappedArray_const_t",
        "module": "CUmodule",
        "function": "CUfunction",
        "graph": "CUgraph cudaGraph_t",
        "node": "CUgraphNode",
        "executable": "CUgraphExec",
        "user_object": "CUuserObject",
        "allocation": "CUmemGenericAllocationHandle",
        "linker": "CUlinkState",
        "monitored_gpu": "nvmlDevice_t",
    }.items()
    for name in names.split()
}
ROLES_OF_TYPES = {
    "CUdevice": "device",
    "CUdeviceptr": "address",
    "sent_bytes": "sent",
    "fetched_bytes": "fetched",
}


class TableError(Exception):
    pass


@dataclass
class Parameter:
    role: str
    kind: str  # What follows `handle_kind` in C++.
    size: str
    count: int
    holds: bool
    typed_by: int = -1
    note: str = "none"


@dataclass
class Call:
    function: Function
    section: str
    own: bool = False
    treatment: str = "local"
    flags: set[str] = field(default_factory=set)
    parameters: list[Parameter] = field(default_factory=list)
    alias: list[str] = field(default_factory=list)
    refusal: str = ""
    in_maths: bool = False
    types_sent: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def library(self) -> str:
        return library_of(self.name)

    @property
    def is_sent(self) -> bool:
        return self.treatment != "local"

    @property
    def fails_by_throwing(self) -> bool:
        """Whether api::NAME returns nothing, and throws the status."""
        return bool(STATUS.fullmatch(self.function.result)) and not self.name.endswith("LastError")

    @property
    def returns(self) -> str:
        """The type of one more argument, which has a maths function's result if that is no status."""
        if not self.in_maths or self.fails_by_throwing or self.function.result == "void":
            return ""
        return "short_text" if self.function.result.endswith("*") else self.function.result


def library_of(name: str) -> str:
    starts = {r"(__)?cuda[A-Z]": "runtime", r"cu[A-Z]": "driver", "nvml": "nvml", "cu[a-z]+[A-Z]": "maths"}
    for pattern, library in starts.items():
        if re.match(pattern, name):
            return library
    return "worker"


def position(function: Function, name: str) -> int:
    names = [argument.name for argument in function.arguments]
    if name.startswith("$"):
        return int(name[1:])
    if name not in names:
        raise TableError(f"there is no parameter {name} among {names}")
    return names.index(name)


def describe(argument: Argument, count: int, meanings: set[str], headers: Headers) -> Parameter:
    element = argument.element
    role = next(iter(meanings & {"in", "inout", "created", "destroyed", "device", "address"}), None)
    if argument.is_pointer:
        role = role or {"const char*": "text"}.get(argument.type)
        role = role or ("in" if argument.type.startswith("const ") else "out")
    else:
        role = role or ("handle" if element in HANDLES else ROLES_OF_TYPES.get(element, "value"))
    size = "8" if role == "address" else next((m for m in meanings if m.isdigit()), f"sizeof({element})")

    if size == "sizeof(void)" or element.endswith("*") or (element == "char" and role == "out" and count < 0):
        raise TableError(f"say what {argument.name} points to")
    understood = element in HANDLES or element in ROLES_OF_TYPES or meanings & {"holds", "plain"}
    if not understood and re.match("CU|cuda|nvml", element) and headers.holds_pointers(element):
        raise TableError(f"{argument.name} has pointers or handles in it")
    return Parameter(role, f"::{HANDLES.get(element, 'none')}", size, count, "holds" in meanings)


def parse_sent(call: Call, words: list[str], headers: Headers) -> None:
    counts: dict[int, int] = {}
    meanings: dict[int, set[str]] = {}
    for word in words:
        if word in TREATMENTS:
            call.treatment = word
        elif word in FLAGS:
            call.flags.add(word)
        elif match := re.fullmatch(r"([\w$]+)(?:\[([\w$]+)\])?((?::\w+)*)", word):
            index = position(call.function, match[1])
            counts[index] = position(call.function, match[2]) if match[2] else -1
            meanings[index] = set(match[3].split(":"))
        else:
            raise TableError(f"cannot read {word}")
    if not call.is_sent:
        raise TableError("it has no treatment")
    call.parameters = [
        describe(argument, counts.get(index, -1), meanings.get(index, set()), headers)
        for index, argument in enumerate(call.function.arguments)
    ]
    call.types_sent = {each.element for each in call.function.arguments}
    if call.treatment in ("send", "learned") and any(p.role in ("out", "inout") for p in call.parameters):
        raise TableError("a call with results cannot go one way")


def read_table(text: str, headers: Headers) -> list[Call]:
    """The calls in order, but for NVML's if its header is missing."""
    calls: list[Call] = []
    section = reason = ""
    for number, line in enumerate(text.splitlines(), 1):
        if line.startswith("## "):
            section = line[3:]
        if not line or line.startswith("#"):
            continue
        name, *words = line.split()
        if library_of(name) == "nvml" and "nvmlShutdown" not in headers.functions:
            continue
        try:
            if name not in headers.functions:
                raise TableError("no header declares it")
            call = Call(headers.functions[name], section, own=words[0] == "own")
            if words[0] == "as":
                call.alias = words[1:]
            elif words[0] == "refused":
                call.refusal = reason = " ".join(words[1:]) or reason
            elif words != ["own"]:
                parse_sent(call, words[call.own :], headers)
        except TableError as error:
            raise TableError(f"calls.txt:{number}: {name}: {error}") from None
        calls.append(call)
    return calls
