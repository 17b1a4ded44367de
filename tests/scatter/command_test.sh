#!/usr/bin/env bash
# Usage: command_test.sh YOKE_SCATTER SCENES
program=$1 scenes=$2
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/../system/expect.sh"
export YOKE_PROFILE=none

expect 0 'Loss to the receiver, dB +16\.[23]' "$program"
"$program" example >link.toml
expect 0 '"received": \{[^}]*"value": 0\.02[0-9]*,[^}]*"stderr"' "$program" link.toml --json -n 1e5
expect 0 '"qext": 2\.10132.*"g": 0\.86895.*"phase_function"' "$program" mie --index 1.33 --absorption 1e-5 --size 100 --json
expect 2 'needs a number from' "$program" mie --index 1.33 --size nan
expect 2 'needs a whole number' "$program" -n 1.5
expect 1 'none.toml' "$program" none.toml
expect 1 'needs a (GPU|build with CUDA)' env CUDA_VISIBLE_DEVICES=-1 "$program" memory
expect 1 ': --device gpu needs a GPU' env CUDA_VISIBLE_DEVICES=-1 "$program" --device gpu
expect 1 'cannot make the folder' "$program" link.toml -o link.toml/under

expect 0 'map_top.npy.*angles.csv.*times.svg.*absorbed.png' "$program" "$scenes/cube60b.toml" -n 2000 -o 'a cube'
expect 0 "shape': \(60, 60, 60\)" grep -a -m1 -o "shape.*)" 'a cube/absorbed.npy'
expect 0 'PNG' head -c 4 'a cube/map_top.png'
printf '[output]\nformat = "csv"\nfolder = "cloud"\n' | cat "$scenes/step_cloud.toml" - >cloud.toml
"$program" cloud.toml -n 1e5 >/dev/null
expect 0 '^x_m,y_m,value.?.7\.8125,250,0\.[23]' cat cloud/map_top.csv
expect 0 'GHz +dB/km.*sweep.csv sweep.svg attenuation.svg' "$program" "$scenes/fog.toml" -n 100 -o fog
expect 0 '^22 ' wc -l fog/sweep.csv
# Beer's law gives 0.0907.
expect 0 'Unscattered beam +0\.0(89|9[0-2]).*Reaching the ground +0\.61' "$program" "$scenes/dust.toml" --error 1e-3

# The same bits with any threads and any vector instructions.
results() { env "$@" "$program" "$scenes/cube60b.toml" -n 3000 --json | grep -vE 'seconds|photons_per_ms'; }
results OMP_NUM_THREADS=1 >one.json
for setting in OMP_NUM_THREADS=3 YOKE_VECTOR=avx2 YOKE_VECTOR=baseline; do results $setting | cmp - one.json; done

# Ctrl-C keeps the result so far. The signal is sent once the program is seen to catch it. The folder comes
# first, since until then the process may still be this shell, which catches signals too.
"$program" "$scenes/slab.toml" -n 1e12 -o stopped >stopped.txt &
until [[ -d stopped ]] && (((0x$(awk '/^SigCgt/ { print $2 }' /proc/$!/status) & 0x4002) == 0x4002)); do sleep 0.05; done
kill -INT $!
status=0
wait $! || status=$?
expect 0 '^130$' echo $status
expect 0 'Transmittance +0\.6.*Interrupted' cat stopped.txt
expect 0 '"stopped_by": "interrupted"' cat stopped/summary.json
