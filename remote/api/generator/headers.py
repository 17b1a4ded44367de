"""Symbols, functions, types and enumerations, read from CUDA's headers."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

# The runtime exports these too, though no header that a host compiler can read declares them.
UNDECLARED = {
    "__cudaGetProcAddress",
    "__cudaLaunchKernel_ptsz",
    "__cudaRegisterHostVar",
    "__cudaRegisterUnifiedTable",
}


class HeaderError(Exception):
    pass


def exported_symbols(include: Path) -> set[str]:
    """Those of the driver and the runtime. No #if is heeded, since those hide old and per-thread forms."""
    files = [each for each in include.glob("cuda*.h") if each.name != "cuda_device_runtime_api.h"]
    text = "".join(each.read_text(encoding="latin-1") for each in files)
    symbols = UNDECLARED | set(re.findall(r"CUDA(?:RT)?API\s+(cu(?:da)?[A-Z]\w*)\s*\(", text))
    renaming = r"#\s*define\s+cu\w+\s+(?:__CUDA(?:RT)?_API_(PT..)\()?(cu\w+)"
    for form, name in re.findall(renaming, text):
        if form:
            symbols |= {name, f"{name}_{form.lower()}"}
        elif not name.endswith("_ptsz"):
            symbols.add(name)
    return symbols


@dataclass(frozen=True)
class Argument:
    type: str
    name: str

    @property
    def is_pointer(self) -> bool:
        return self.type.endswith("*")

    @property
    def element(self) -> str:
        """The type, or the one that it points to, without const, struct or enum."""
        return re.sub(r"\b(const|struct|enum|union)\b ?", "", self.type.removesuffix("*")).strip()


@dataclass(frozen=True)
class Function:
    name: str
    result: str
    arguments: tuple[Argument, ...]


def parse_arguments(text: str) -> tuple[Argument, ...]:
    arguments = []
    for each in text.split(","):
        if match := re.fullmatch(r"(.*[\s*])(\w+) ?(\[\])?", each.partition("=")[0].strip()):
            kind = match[1] + ("*" if match[3] else "")
            arguments.append(Argument(re.sub(r"\s*\*\s*", "*", kind).strip(), match[2]))
    return tuple(arguments)


class Headers:
    def __init__(self, preprocessed: str, names: str) -> None:
        """Has the functions that match `names`, and the worker's own."""
        text = re.sub(r"__attribute__\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", "", preprocessed)
        self.text = re.sub(r"\s+", " ", re.sub(r"(?m)^#.*|\[\[deprecated[^]]*\]\]", "", text))
        ours = "{" + self.text.rpartition("namespace operation {")[2].partition("}")[0]
        declaration = r"(?<=[;{{}}]) ?(?:extern )?([\w *]+?[ *])({}) ?\(([^(){{}};]*)\) ?(?=;)"
        found = re.findall(declaration.format(names), self.text)
        if "namespace operation {" in self.text:
            found += re.findall(declaration.format(r"\w+"), ours)
        self.functions = {
            name: Function(name, result.strip(), parse_arguments(arguments))
            for result, name, arguments in found
            if result.strip() != "return"
        }
        self.holds_pointers = cache(self._holds_pointers)
        self.record = cache(self._record)

    def _block(self, start: int) -> str:
        """What is between the brace before `start` and its partner."""
        depth, end = 1, start
        while depth:
            depth += {"{": 1, "}": -1}.get(self.text[end], 0)
            end += 1
        return self.text[start : end - 1]

    def _definition(self, name: str) -> str:
        if tagged := re.search(rf"\b(?:struct|union) {name} ?\{{", self.text):
            return self._block(tagged.end())
        if alias := re.search(rf"typedef ([^;{{}}]*)\b{name} ?(\)[^;]*)?;", self.text):
            return alias[1]
        if closing := re.search(rf"\}} ?{name} ?;", self.text):
            return self._block(self.text.index("{", self.text.rindex("typedef", 0, closing.start())) + 1)
        return ""

    def _record(self, name: str) -> str:
        """A structure's or union's definition, from keyword to last brace; for other types, nothing."""
        if tagged := re.search(rf"\b(struct|union) {name} ?\{{", self.text):
            return f"{tagged[1]} {{{self._block(tagged.end())}}}"
        if alias := re.search(rf"typedef (?:struct |union )?(\w+) {name} ?;", self.text):
            return self.record(alias[1]) if alias[1] != name else ""
        if closing := re.search(rf"\}} ?(\w+ ?, ?)*{name} ?[,;]", self.text):
            start = self.text.rindex("typedef ", 0, closing.start()) + len("typedef ")
            if self.text.startswith(("struct", "union"), start):
                return self.text[start : closing.start() + 1]
        return ""

    def _holds_pointers(self, name: str) -> bool:
        definition = self._definition(name)
        if "*" in re.sub(r"\[[^]]*\]", "", definition) or "CUdeviceptr" in definition:
            return True
        members = set(re.findall(r"\b(?:CU|cu|nvml)\w*[a-z]\w*", definition)) - {name}
        return any(self.holds_pointers(member) for member in members)

    def enumerators(self, tag: str) -> dict[int, str]:
        match = re.search(rf"enum {tag} ?\{{([^}}]*)\}}", self.text)
        pairs = re.findall(r"(\w+) ?= ?(\d+)", match[1]) if match else []
        return {int(value): name for name, value in reversed(pairs)}
