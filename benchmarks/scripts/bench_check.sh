#!/usr/bin/env bash
# What checking costs over the interpreter, in the launches' time and in memory.
# Usage: bench_check.sh SOFTWARP FOLDER NAME...
set -euo pipefail
export LC_ALL=C
softwarp=$1
cd "$2"
shift 2

figures() {
  "$softwarp" "$@" --time | awk '$1 == "seconds:" { seconds = $3 } $1 == "kilobytes" { print seconds, $NF, $2 }'
}

printf '%-20s%16s%12s%12s%12s%12s\n' "" "interpreter, ms" check "all cores" "device MB" "check adds"
for name in "$@"; do
  echo "$name $(figures run --engine interpreter --threads 1 "./$name") $(figures run --engine interpreter "./$name")" \
    "$(figures check "./$name")"
done | awk '{ printf "%-20s%16.0f%11.1fx%11.1fx%12.1f%11.1fx\n", $1, 1000 * $2, $8 / $2, $8 / $5, $4 / 1000, ($9 - $3) / $4 }'
