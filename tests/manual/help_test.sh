#!/usr/bin/env bash
# Usage: help_test.sh YOKE YOKE_SCATTER YOKE_HEAT. Their --help, man pages and completion.
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/../system/expect.sh"
for program in "$@"; do
  PATH=${program%/*}:$PATH
  "$program" --write-help share
done

for page in share/man/man1/*.1; do
  read -ra command < <(sed -n '/^\.B /{s/^\.B //; s/\\//g; p; q}' "$page")
  expect 0 "Usage: ${command[*]} .*"$'\nExamples:\n'".*  ${command[*]}" "${command[@]}" --help
  help=$("${command[@]}" --help)
  # Each option in an example is one that the command has.
  while read -r option; do
    expect 0 '' grep -qE -- "^  (-., )?$option( |\$)" <<<"$help"
  done < <(sed -n "/^Examples:/,/^\$/s/^.*  ${command[*]} //p" <<<"$help" | grep -v -- --help | grep -oE -- '--[a-z-]+')
  if command -v groff >/dev/null; then
    expect 0 '^$' groff -man -ww -z "$page"
    expect 0 "NAME.*SYNOPSIS.*OPTIONS.*--help.*EXAMPLES.* ${command[*]}" groff -man -Tascii -P-cbou "$page"
  fi
done
expect 0 'yoke-heat.1.*yoke-run.1.*yoke-scatter-mie.1' ls share/man/man1

expect 2 '^yoke: there is no command devcies; did you mean devices\?' yoke devcies
expect 2 'did you mean tune\?' yoke tun
expect 0 'steps +10.*' yoke-heat --cells 4 --steps 010
expect 0 '"runs": 10,' yoke meter --idle 0 --runs 1e1 --json -- true
expect 2 '^yoke tune: there is no option --quik; did you mean --quick\?' yoke tune --quik
expect 2 'did you mean --photons\?' yoke-scatter --photon=5
expect 125 'Usage: yoke meter \[OPTIONS\] -- PROGRAM' yoke meter

# completes WORD...: what bash offers for the last word.
completes() {
  # shellcheck source=/dev/null
  source "share/bash-completion/completions/$1"
  # shellcheck disable=SC2317
  compopt() { :; }
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
  "_$1" "$1" "${@: -1}" "${@: -2:1}"
  echo "${COMPREPLY[*]}"
}
touch mine.toml
expect 0 '^serve$' completes yoke se
expect 0 '^--gpus --gpu-memory$' completes yoke run --stats --gp
expect 0 '^fortran fortran-fixed$' completes yoke effort --language f
expect 0 '^$' completes yoke run -- ./program --gp
expect 0 '^(mie mine.toml|mine.toml mie)$' completes yoke-scatter mi
expect 0 '^--size$' completes yoke-scatter mie --s
expect 0 '^cpu$' completes yoke-heat --device c

if command -v zsh >/dev/null; then
  for script in share/zsh/site-functions/*; do expect 0 '^$' zsh -n "$script"; done
fi
