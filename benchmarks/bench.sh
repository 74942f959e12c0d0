#!/usr/bin/env bash
# Times benchmark programs beside their native OpenMP versions. docs/performance.md explains the columns.
# Usage: bench.sh SOFTWARP FOLDER NAME...
set -euo pipefail
export LC_ALL=C
softwarp=$1 folder=$2
shift 2
cores=$(nproc)

# Prints the device's and the host's seconds.
seconds() {
  OMP_NUM_THREADS=$2 "$softwarp" run --threads "$2" "$folder/$1" --time | awk '/^seconds:/ { print $3, $5 }'
}

warp_instructions() {
  "$softwarp" profile --no-timing "$folder/$1" --time 2>&1 | awk '/^  warp instructions:/ { count = $3 } END { print count }'
}

for name in "$@"; do
  one=$(seconds "$name" 1)
  all=$(seconds "$name" "$cores")
  echo "$name $(warp_instructions "$name") $one $all"
done | awk -v cores="$cores" '
  BEGIN {
    printf "%-16s%13s%12s%13s%20s%18s\n", "on " cores " cores", "softwarp, ms", "native, ms", "over native",
           "M warp inst/s/core", "speed-up over 1"
  }
  {
    ratio = $5 / $6; rate = $2 / $3 / 1e6; speedup = $3 / $5
    printf "%-16s%13.1f%12.1f%12.1fx%20.0f%17.2fx\n", $1, $5 * 1000, $6 * 1000, ratio, rate, speedup
    ratios += log(ratio); rates += log(rate); speedups += log(speedup)
  }
  END { printf "%-41s%12.1fx%20.0f%17.2fx\n", "geometric mean", exp(ratios / NR), exp(rates / NR), exp(speedups / NR) }'

"$folder/overhead" "$softwarp" run "$folder/vector_add"
"$softwarp" run "$folder/overhead"
