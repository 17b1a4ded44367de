"""Usage: tidy.py BUILD JOBS FILE...

The clang-tidy half of scripts/lint. Clang does not take nvcc's command lines, so each file gets only the
definitions and include folders that BUILD has for it. Of CUDA code, Clang parses the host side.
"""

import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLUGIN_SOURCE = ROOT / "scripts" / "tidy_scope.cpp"
CUDA_SYNTAX = re.compile(r"__global__|#include <(cub|thrust)/")
CUDA_HEADER = re.compile(r'#include (<cu[a-z_]+\.h>|"cuda/)')
LANGUAGE = ["-std=c++20", "-fopenmp"]
COMMON_HEADERS = """algorithm array atomic bit charconv chrono cmath complex condition_variable deque
    filesystem fstream functional future iostream list map memory mutex numeric optional random ranges set
    span sstream string thread unordered_map variant vector""".split()


def preprocessor_flags(build: Path) -> dict[Path, list[str]]:
    """Each source file's -D, -I and -isystem flags."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(re.sub("-isystem[= ]", "-isystem", entry["command"]))
        flags[Path(entry["file"]).resolve()] = [w for w in words if w.startswith(("-D", "-I", "-isystem"))]
    return flags


def cuda_toolkit(build: Path) -> Path | None:
    """The folder of the toolkit that BUILD uses, or None."""
    for description in build.glob("CMakeFiles/*/CMakeCUDACompiler.cmake"):
        if found := re.search(r'CMAKE_CUDA_COMPILER_TOOLKIT_ROOT "(.*)"', description.read_text()):
            return Path(found[1])
    return None


def missing_headers(build: Path) -> Path:
    """A folder with the headers that Clang 19 may lack."""
    folder = build / "clang-headers"
    folder.mkdir(exist_ok=True)
    # Clang's CUDA wrapper includes this one, which CUDA 13 dropped.
    (folder / "texture_fetch_functions.h").touch()
    # Clang's own omp.h is in a package that would remove the one for the system's Clang.
    omp = subprocess.check_output(["g++", "-print-file-name=include/omp.h"], text=True).strip()
    (folder / "omp.h").write_text(f'#define __malloc__(...)\n#include "{omp}"\n#undef __malloc__\n')
    return folder


def scope_plugin(build: Path) -> Path:
    """Builds tidy_scope.cpp, if it has changed."""
    plugin = build / "tidy_scope.so"
    if not plugin.exists() or plugin.stat().st_mtime < PLUGIN_SOURCE.stat().st_mtime:
        draft = plugin.with_suffix(".new")
        options = ["-std=c++20", "-shared", "-fPIC", "-fno-rtti", clang_headers()]
        subprocess.run(["g++", *options, PLUGIN_SOURCE, "-o", draft], check=True)
        draft.replace(plugin)
    return plugin


def precompiled(build: Path, name: str, headers: list[str]) -> Path:
    """Parses `headers` once, which is most of the time that a file takes."""
    source, result = build / f"{name}.hpp", build / f"{name}.pch"
    source.write_text("".join(f"#include <{header}>\n" for header in headers))
    options = [*LANGUAGE, "-fpch-instantiate-templates", "-w", "-DGTEST_HAS_PTHREAD=1"]
    subprocess.run(["clang++-19", *options, "-xc++-header", source, "-o", result], check=True)
    return result


def clang_headers() -> str:
    """The flag for the headers of Clang's own libraries."""
    return "-isystem" + subprocess.check_output(["llvm-config-19", "--includedir"], text=True).strip()


def arguments(
    file: Path, flags: list[str], toolkit: Path | None, headers: Path, parsed: Path
) -> list[str] | None:
    """clang-tidy's arguments for `file`, or None if it needs a CUDA toolkit and there is none."""
    text = file.read_text()
    is_cuda = file.suffix == ".cu" or CUDA_SYNTAX.search(text)
    if not toolkit and (is_cuda or CUDA_HEADER.search(text) or file.parent.name == "cuda"):
        return None
    flags = [*flags, *LANGUAGE, "-Wall", "-Wextra", "-Wshadow", f"-idirafter{headers}"]
    # Clang 19 reports a deprecated call inside libstdc++ 12's own stable_sort.
    flags += ["-Wno-deprecated-declarations"]
    if toolkit:
        flags += [f"-idirafter{toolkit}/include/cccl", f"-idirafter{toolkit}/include"]
    if is_cuda:
        flags += ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib"]
        flags += ["-Wno-unknown-cuda-version", "-Wno-unknown-pragmas", "-Wno-cuda-compat"]
    else:
        flags += ["-include-pch", str(parsed)]
    checks = []
    if file.is_relative_to(ROOT / "src") and not is_cuda:
        checks = ["--checks=clang-analyzer-*,-clang-analyzer-optin.*"]
        flags += ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=40000"]
    return [*checks, str(file), "--", *flags]


def main() -> int:
    build, jobs, files = Path(sys.argv[1]), int(sys.argv[2]), [Path(f).resolve() for f in sys.argv[3:]]
    flags, toolkit, headers = preprocessor_flags(build), cuda_toolkit(build), missing_headers(build)
    flags[PLUGIN_SOURCE] = [clang_headers()]
    outside_the_build = [f"-I{ROOT}/include", f"-I{ROOT}/src"]
    for_code = precompiled(build, "standard", COMMON_HEADERS)
    for_tests = precompiled(build, "testing", [*COMMON_HEADERS, "gtest/gtest.h"])
    planned = []
    for file in files:
        parsed = for_tests if file.name.endswith("_test.cpp") else for_code
        planned.append(arguments(file, flags.get(file, outside_the_build), toolkit, headers, parsed))
    if None in planned:
        print(f"clang-tidy: skipping {planned.count(None)} files that need the CUDA toolkit")
    program = ["clang-tidy-19", "--quiet", f"--load={scope_plugin(build)}"]
    commands = [program + each for each in planned if each]

    failed, seen = 0, set()
    with ThreadPoolExecutor(jobs) as pool:
        for result in pool.map(partial(subprocess.run, capture_output=True, text=True), commands):
            if result.returncode == 0:
                continue
            failed += 1
            # A header's findings come again with each file that includes it.
            for finding in re.split(r"(?m)^(?=.*:\d+:\d+: error: )", result.stdout or result.stderr):
                heading = finding.partition("\n")[0]
                if heading not in seen:
                    seen.add(heading)
                    print(finding, end="", flush=True)
    print(f"clang-tidy: {failed} of {len(commands)} files have findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
