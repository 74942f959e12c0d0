#!/usr/bin/env bash
# Measures what profiling costs, and how close sampling comes. docs/results/performance.md explains the columns.
# Usage: bench_profile.sh SOFTWARP FOLDER NAME...
set -euo pipefail
export LC_ALL=C
softwarp=$1 folder=$2
shift 2
csv=$(mktemp)
trap 'rm -f "$csv"' EXIT

# seconds NAME COMMAND [OPTION...] is the host's time for the quickest of the five launches.
seconds() { "$softwarp" "${@:2}" --threads 1 "$folder/$1" --time 2>/dev/null | awk '/^seconds:/ { print $3 }'; }
last() { grep -F ",,,$1," "$csv" | tail -n 1 | awk -F, '{ print $(NF - 1) }'; }
# Of the second launch, which is warm but not yet a repeat.
share() { grep -F ",,,softwarp__detailed_share," "$csv" | awk -F, 'NR == 2 { print $(NF - 1) }'; }

for name in "$@"; do
  counting=$(for _ in 1 2 3; do echo "$(seconds "$name" run --engine interpreter) $(seconds "$name" profile --no-timing)"; done |
    awk '{ for (i = 1; i <= 2; i++) if (NR == 1 || $i < best[i]) best[i] = $i } END { print best[2] / best[1] }')
  line="$name $counting $(seconds "$name" profile --exact --csv "$csv")"
  line+=" $(last smsp__inst_executed.sum) $(last gpu__time_duration.sum)"
  for sample in 8000000 1000000; do
    seconds "$name" profile --sample $sample --csv "$csv" >/dev/null
    line+=" $(share) $(last gpu__time_duration.sum)"
  done
  echo "$line"
done | awk '
  BEGIN { printf "%-16s%10s%22s%26s%26s\n", "on one core", "counting", "M inst/s in detail", "sampled: share, error", "at an eighth of that" }
  {
    printf "%-16s%9.2fx%22.1f%17.0f%%%+7.1f%%%17.0f%%%+7.1f%%\n", $1, $2, $4 / $3 / 1e6, 100 * $6, 100 * ($7 / $5 - 1), 100 * $8, 100 * ($9 / $5 - 1)
    counting += log($2); rates += log($4 / $3 / 1e6)
  }
  END { printf "%-16s%9.2fx%22.1f\n", "geometric mean", exp(counting / NR), exp(rates / NR) }'
