#!/usr/bin/env python3
"""Usage: snippets.py OUTPUT PAGE...

Gathers the C++ blocks of Markdown pages into one program, each in a namespace of its own. A block with no
#include is the body of a function, and may use the names of context.hpp. A block that a `text` block follows
is a program: it is run, and must print that text.
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^ *```(?:cpp|c\+\+)\n(.*?)^ *```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
MAIN = re.compile(r"^(int main\(\) \{\n.*?^)\}", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^#include .*", re.MULTILINE)


def main(output: str, *pages: str) -> None:
    includes = {'#include "context.hpp"'}
    parts: list[str] = []
    for page in pages:
        text = Path(page).read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            code, printed = block.groups()
            line = text.count("\n", 0, block.start(1)) + 1
            name = f"{Path(page).stem.replace('-', '_')}_{line}"
            includes.update(INCLUDE.findall(code))
            # Only the real main may leave its result out.
            body = INCLUDE.sub("", MAIN.sub(r"\1return 0; }", code))
            body = f'\n#line {line} "{page}"\n{body}'
            if not INCLUDE.search(code):
                body = f"void fragment() {{{body}}}\n"
            if printed is not None:
                body += f'TEST(manual, {name}) {{ EXPECT_EQ(printed_by(main), R"text({printed})text"); }}\n'
            parts.append(f"namespace {name} {{\nusing namespace context;\n{body}}}\n")
    Path(output).write_text("\n".join([*sorted(includes), *parts]), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
