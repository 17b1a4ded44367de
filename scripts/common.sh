# shellcheck shell=bash disable=SC2034
# What scripts/run, scripts/test and scripts/lint share.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
builds=$(realpath -m "${YOKE_BUILD_ROOT:-$root}")

# What the scripts install. NAME:COMMAND counts as present if COMMAND is, wherever it came from.
library_packages=(g++:g++ cmake:cmake ninja-build:ninja git:git ca-certificates libhwy-dev
  nlohmann-json3-dev)
program_packages=(libcli11-dev libfmt-dev libtomlplusplus-dev libpcre2-dev re2c:re2c libssl-dev python3:python3
  libyaml-cpp-dev libpng-dev libopenmpi-dev openmpi-bin libucx-dev)
test_packages=("${program_packages[@]}" libgtest-dev libgmock-dev iproute2 procps)
benchmark_packages=(libtbb-dev libbenchmark-dev libdlib-dev ocl-icd-opencl-dev opencl-clhpp-headers)

# As many jobs as cores, but no more than one for every 2 GiB of memory, which nvcc can need.
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(awk -v cores="$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)" \
  '/^MemTotal/ { fit = int($2 / 2097152); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo)}

say() { echo "scripts/${0##*/}: $*" >&2; }

# Prints the comment at the top of the script, and exits.
usage() { exec sed -n '/^# shellcheck/q; s/^# //p' "$0"; }

fail() {
  say "$@"
  exit 1
}

# Runs a command with no input, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || { echo "$output" >&2 && return 1; }
}

# Installs those of the packages that are missing. Where there is no apt, CMake reports what it lacks.
install_missing() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $package == *:* ]]; then
      command -v "${package#*:}" >/dev/null || missing+=("${package%:*}")
    elif [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  local by_hand="as root, run: apt-get install ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "packages are missing; $by_hand"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  # One unreachable source fails the update, though the others may have all that is needed.
  quietly "${apt[@]}" update || true
  quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" || fail "could not install; $by_hand"
}

# pip_install FOLDER PACKAGE...: into a Python environment of its own.
pip_install() {
  say "installing ${*:2} in $1"
  python3 -c 'import ensurepip' 2>/dev/null || install_missing python3-venv
  quietly python3 -m venv "$1" || fail "could not make $1"
  quietly "$1/bin/pip" install "${@:2}" || fail "could not install ${*:2}"
}

find_nvcc() { command -v nvcc || command -v /usr/local/cuda/bin/nvcc; }

# provide_nvml_header BUILD: some toolkits lack nvml.h, which remote NVML needs. NVIDIA ships it through pip too.
provide_nvml_header() {
  local nvcc
  nvcc=$(find_nvcc) || return 0
  [[ -z ${YOKE_NVML_INCLUDE-} && ! -f $(dirname "$(realpath "$nvcc")")/../include/nvml.h ]] || return 0
  compgen -G "$1/nvml/lib/*/site-packages/nvidia/*/include/nvml.h" >/dev/null ||
    pip_install "$1/nvml" nvidia-nvml-dev==13.0.87
  YOKE_NVML_INCLUDE=$(dirname "$(find "$1/nvml/lib" -name nvml.h)")
  export YOKE_NVML_INCLUDE
}

# configure SOURCE BUILD [CMAKE_ARGS...]: does nothing if the last time had the same arguments and nvcc.
configure() {
  local build=$2 extra
  read -ra extra <<<"${YOKE_CMAKE_ARGS:-}"
  local arguments=(-G Ninja -S "$1" -B "$build" "${@:3}" "${extra[@]}")
  local stamp=$build/configured-with inputs
  inputs="${arguments[*]} $(command -v nvcc /usr/local/cuda/bin/nvcc || true)"
  if [[ -f $build/build.ninja && -f $stamp && $(<"$stamp") == "$inputs" ]]; then return; fi
  rm -f "$stamp"
  quietly cmake "${arguments[@]}" || fail "CMake could not configure $build"
  echo "$inputs" >"$stamp"
}
