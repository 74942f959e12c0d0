#!/usr/bin/env bash
# What checking costs over running compiled code, in the launches' time and in memory, and what a second core gains.
# Each time is the best of ROUNDS processes, taken in turn.
# Usage: bench_check.sh SOFTWARP FOLDER NAME...
set -euo pipefail
export LC_ALL=C
softwarp=$1
cd "$2"
shift 2

figures() {
  SOFTWARP_OPTIMIZE=always "$softwarp" "$1" --engine jit --threads "$2" "./$3" --time |
    awk -v name="$3" -v way="$1$2" '$1 == "seconds:" { seconds = $3 } $1 == "kilobytes" { print name, way, seconds, $NF, $2 }'
}

for name in "$@"; do
  for _ in $(seq "${ROUNDS:-2}"); do
    figures run 1 "$name"
    figures check 1 "$name"
    figures run 2 "$name"
    figures check 2 "$name"
  done
done | awk '
  !($1 in data) { names[++count] = $1 }
  { data[$1] = $5; added[$1, $2] = $4; if (!(($1, $2) in best) || $3 < best[$1, $2]) best[$1, $2] = $3 }
  END {
    printf "%-20s%10s%15s%16s%11s%13s%11s%12s\n", "", "run, ms", "check, 1 core", "check, 2 cores", "run gains", "check gains", "device MB", "check adds"
    for (i = 1; i <= count; ++i) {
      n = names[i]
      ratio[1] = best[n, "check1"] / best[n, "run1"]
      ratio[2] = best[n, "check2"] / best[n, "run2"]
      ratio[3] = best[n, "run1"] / best[n, "run2"]
      ratio[4] = best[n, "check1"] / best[n, "check2"]
      for (k = 1; k <= 4; ++k) logs[k] += log(ratio[k]) / count
      printf "%-20s%10.1f%14.1fx%15.1fx%10.2fx%12.2fx%11.1f%11.1fx\n", n, 1000 * best[n, "run1"], ratio[1], ratio[2], ratio[3], ratio[4],
        data[n] / 1000, (added[n, "check2"] - added[n, "run2"]) / data[n]
    }
    printf "%-30s%14.1fx%15.1fx%10.2fx%12.2fx\n", "geometric mean", exp(logs[1]), exp(logs[2]), exp(logs[3]), exp(logs[4])
  }'
echo "a million launches: $("$softwarp" check ./load launches 1000000)"
