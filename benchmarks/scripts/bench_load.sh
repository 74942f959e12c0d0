#!/usr/bin/env bash
# How time and memory grow with the size of the code, and with heavy use of the runtime.
# Usage: bench_load.sh SOFTWARP FOLDER PLUGIN
set -euo pipefail
export LC_ALL=C SOFTWARP_CACHE_MB=0
softwarp=$1
cd "$2"

# With no ptxas, whose time is not ours.
figures() { PATH='' "$softwarp" "$1" ./large_code "$2" "$3" 2>/dev/null | awk '$1 == "ok:" { print $2, $4, $7 }'; }

printf '%-11s%8s%-9s%10s%10s%14s%10s%14s\n' "" size "" "kB of PTX" seconds "at ten times" MB "at ten times"
for sized in kernels:213 name:1149 registers:22070 table:120000 branches:2000 loops:2000 functions:1000 recursion:999; do
  for mode in run profile check; do
    shape=${sized%:*} size=${sized#*:}
    echo "$shape $size $mode $(figures $mode "$shape" "$size") $(figures $mode "$shape" $((10 * size)))" |
      awk 'NF != 9 { print "failed:", $0; exit 1 }
        { printf "%-11s%8d %-8s%10d%10.3f%13.1fx%10.1f%13.1fx\n", $1, $2, $3, $6, $4, $7 / $4, $5 / 1000, $8 / ($5 + 1) }'
  done
done

echo
for scenario in 'launches 1000000' 'threads 16' 'streams 1000' 'resets 2000' 'modules 20000' "plugins 2000 $3" 'forks 500'; do
  read -r name count _ <<<"$scenario"
  # shellcheck disable=SC2086
  printf '%-9s%8d  %s\n' "$name" "$count" "$("$softwarp" run --engine interpreter ./load $scenario)"
done
for scenario in 'launches 1000000' 'modules 400'; do
  # shellcheck disable=SC2086
  printf '%-22s%s\n' "jit $scenario" "$("$softwarp" run --engine jit ./load $scenario)"
done
for way in 'profile 100000' 'check 1000000'; do
  read -r mode count <<<"$way"
  printf '%-24s%s\n' "$mode launches $count" "$("$softwarp" "$mode" ./load launches "$count" 2>/dev/null)"
done
