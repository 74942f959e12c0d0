#!/usr/bin/env bash
# What `auto` with a cold cache costs or gains over the interpreter, and how time and memory grow with the problem.
# Usage: bench_engines.sh SOFTWARP FOLDER NAME...
set -euo pipefail
export LC_ALL=C
softwarp=$1 folder=$2
shift 2
rounds=${BENCH_ROUNDS:-3}
SOFTWARP_CACHE_DIR=$(mktemp -d)
export SOFTWARP_CACHE_DIR
trap 'rm -rf "$SOFTWARP_CACHE_DIR"' EXIT

microseconds() {
  rm -rf "${SOFTWARP_CACHE_DIR:?}"/*
  local start=${EPOCHREALTIME/./}
  "$softwarp" run --engine "$@" >/dev/null
  echo $((${EPOCHREALTIME/./} - start))
}

# Usage: compare PAIRS COMMAND...
# The median over pairs of runs, in which the two take turns to go first. A clear gain needs only three.
compare() {
  local pair plain auto gains=0
  for ((pair = 0; pair < $1 && (pair != 3 || gains < 3); pair++)); do
    if ((pair % 2)); then auto=$(microseconds auto "${@:2}"); fi
    plain=$(microseconds interpreter "${@:2}")
    if ((pair % 2 == 0)); then auto=$(microseconds auto "${@:2}"); fi
    gains=$((gains + (100 * auto < 85 * plain && plain > 1000000)))
    echo "$((1000 * auto / plain)) $plain"
  done | sort -n | awk '{ ratio[NR] = $1; total += $2 }
                        END { printf "%18.0f%8.2fx", total / NR / 1000, ratio[int((NR + 1) / 2)] / 1000 }'
}

cd "$folder"
printf '%-16s%18s%9s%18s%9s\n' "whole process" "interpreter, ms" auto "with --time, ms" auto
for name in "$@"; do
  printf '%-16s%s%s\n' "$name" "$(compare 41 "./$name")" "$(compare 9 "./$name" --time)"
done

# Each kernel with the power of its size that its work grows with, and two sizes whose work differs tenfold.
printf '\n%-16s%24s%24s\n' "ten times the work" "ns for each element" "MB that launches add"
while read -r name power small large; do
  for ((round = 0; round < rounds; round++)); do
    for size in "$small" "$large"; do
      "$softwarp" run --engine jit "./$name" --time "$size" | sed "s/^/$size /"
    done
  done | awk -v name="$name" -v power="$power" -v small="$small" -v large="$large" '
    $2 == "seconds:" && (!best[$1] || $4 < best[$1]) { best[$1] = $4 }
    $2 == "kilobytes" { growth[$1] = $NF / 1000 }
    END { printf "%-18s%10.3f%12.3f%12.1f%12.1f\n", name, best[small] * 1e9 / small ^ power,
                 best[large] * 1e9 / large ^ power, growth[small], growth[large] }'
done <<SIZES
saxpy 1 16777216 167772160
matmul_naive 3 528 1136
matmul_tiled 3 528 1136
reduction 1 16777216 167772160
stencil 2 4112 13008
mandelbrot 2 1536 4864
nbody 2 8192 25856
histogram 1 33554432 335544320
SIZES
