#!/usr/bin/env bash
# Kernel time over that of each program's native version, with a warm cache.
# Usage: bench_applications.sh SOFTWARP FOLDER NAME...
set -euo pipefail
export LC_ALL=C
softwarp=$1 folder=$2
shift 2
SOFTWARP_CACHE_DIR=$(mktemp -d)
export SOFTWARP_CACHE_DIR
trap 'rm -rf "$SOFTWARP_CACHE_DIR"' EXIT

# Prints the device's and the host's best seconds.
seconds() {
  for _ in $(seq "${BENCH_ROUNDS:-3}"); do OMP_NUM_THREADS=$2 "$softwarp" run --threads "$2" "$folder/$1" --time; done |
    awk '/^seconds:/ { if (!device || $3 < device) device = $3; if (!host || $5 < host) host = $5 } END { print device, host }'
}

for name in "$@"; do
  BENCH_ROUNDS=1 seconds "$name" 1 >/dev/null
  echo "$name $(seconds "$name" 1) $(seconds "$name" "$(nproc)")"
done | awk -v cores="$(nproc)" '
  BEGIN { printf "%-16s%16s%14s%14s\n", "", "one thread, ms", "over native", "on " cores " cores" }
  { printf "%-16s%16.1f%13.2fx%13.2fx\n", $1, 1000 * $2, $2 / $3, $4 / $5 }'
