#!/usr/bin/env bash
# Usage: tests/remote/pytorch/compare.sh YOKE CASES [GROUP...]
# On a machine with a GPU and PyTorch, runs cases.py natively and through Yoke. Both must pass and print the same,
# and the client must open no device file, which takes root to check. A group is the cases of one process, with
# commas between them. Each may take LIMIT seconds (300). Without a GPU or PyTorch the status is 77.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/remote/servers.sh
source "$here/../servers.sh"
limit=${LIMIT:-300}
compgen -G '/dev/nvidia[0-9]*' >/dev/null && python3 -c 'import importlib.util as u; exit(not u.find_spec("torch"))' ||
  exit 77
(($#)) || set -- transformer,attention,out_of_memory resnet,recurrent,graphs,data_loader \
  fft,linear_algebra,sparse,run_time_compiler triton_kernel,compiled

# one_way NAME CASES COMMAND...: with compilers' caches of its own.
one_way() {
  # shellcheck disable=SC2086
  TRITON_CACHE_DIR=$scratch/$1.triton TORCHINDUCTOR_CACHE_DIR=$scratch/$1.inductor TORCHINDUCTOR_COMPILE_THREADS=1 \
    OMP_NUM_THREADS=1 timeout -k 1 "$limit" "${@:3}" python3 "$here/cases.py" ${2//,/ } >"$2.$1" 2>"$2.$1.errors" ||
    echo "status $?" >>"$2.$1"
}

watched=()
((EUID != 0)) || watched=(unshare --mount python3 "$here/unopened.py")
# The server needs PyTorch's own copies of NVIDIA's libraries, since the system's may be older.
nvidia=$(python3 -c 'import nvidia; print(*nvidia.__path__)')
LD_LIBRARY_PATH=$nvidia/cu13/lib:$nvidia/cudnn/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} serve first --gpu-memory 4G
runs=()
for group in "$@"; do
  one_way native "$group" &
  runs+=($!)
  TOO_MANY_BYTES=$((5 << 30)) one_way remote "$group" "${watched[@]}" "$yoke" run --server "$address" \
    --key-file "$key" --stats -- &
  runs+=($!)
done
wait "${runs[@]}"
[[ -z ${KEEP-} ]] || cp ./*.{native,remote,errors,log} "$KEEP"

status=0
for group in "$@"; do
  grep -h '^yoke' "$group.remote.errors" || true
  if diff "$group.native" "$group.remote" && ! grep -q '^status' "$group.remote"; then
    grep 'passed$' "$group.remote"
  else
    head -v -n 40 "$group".{native,remote}.errors
    status=1
  fi
done
exit $status
