#!/usr/bin/env bash
# Times benchmark programs beside their native OpenMP versions. docs/results/performance.md explains the columns.
# Usage: bench.sh SOFTWARP FOLDER NAME...
set -euo pipefail
export LC_ALL=C
softwarp=$1 folder=$2
shift 2
cores=$(nproc)
rounds=${BENCH_ROUNDS:-3}
pocl=$(cd "$(dirname "$0")/../.." && pwd)/.deps/pocl
export SOFTWARP_CACHE_MB=0

# Prints the device's and the host's seconds.
seconds() {
  OMP_NUM_THREADS=$2 "$softwarp" run --threads "$2" --engine "$3" "$folder/$1" --time | awk '/^seconds:/ { print $3, $5 }'
}

pocl_seconds() {
  if [ -d "$pocl" ]; then
    PATH=$pocl/bin:$PATH OCL_ICD_VENDORS=$pocl/etc/OpenCL/vendors POCL_CACHE_DIR=$folder/pocl-cache "$folder/opencl" "$1"
  else
    echo 0
  fi
}

# They all take turns, so that a busy spell on the machine does not hit just one of them.
best_times() {
  local round all one interpreted peer
  for ((round = 0; round < rounds; round++)); do
    all=$(seconds "$1" "$cores" auto) && one=$(seconds "$1" 1 auto) &&
      interpreted=$(seconds "$1" "$cores" interpreter) && peer=$(pocl_seconds "$1") || return
    echo "$all $one $interpreted $peer"
  done | awk '{ for (i = 1; i <= 7; i++) if (NR == 1 || $i < best[i]) best[i] = $i }
              END { print best[1], (best[2] < best[6] ? best[2] : best[6]), best[3], best[5], best[7] }'
}

for name in "$@"; do
  times=$(best_times "$name")
  echo "$name $times"
done | awk -v cores="$cores" '
  function ratio(value) { return value > 0 ? sprintf("%.2fx", value) : "-" }
  BEGIN {
    row = "%-16s%13s%12s%13s%18s%25s%17s\n"
    printf row, "on " cores " cores", "softwarp, ms", "native, ms", "over native", "PoCL over native",
           "interpreter over native", "over one thread"
  }
  {
    printf row, $1, sprintf("%.1f", $2 * 1000), sprintf("%.1f", $3 * 1000), ratio($2 / $3), ratio($6 / $3),
           ratio($5 / $3), ratio($4 / $2)
    own += log($2 / $3); interpreted += log($5 / $3)
    if ((has_peer = $6 > 0)) peer += log($6 / $3)
  }
  END {
    printf row, "geometric mean", "", "", ratio(exp(own / NR)), ratio(has_peer * exp(peer / NR)),
           ratio(exp(interpreted / NR)), ""
    if (!has_peer) print "`make pocl` installs PoCL"
  }'

for name in vector_add thrust thrust_debug; do
  printf '%s as a whole process: ' "$name"
  "$folder/overhead" "$softwarp" run "$folder/$name"
done
"$softwarp" run "$folder/overhead"
