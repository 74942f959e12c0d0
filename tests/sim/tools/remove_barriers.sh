#!/usr/bin/env bash
# Removes each __syncthreads() of the benchmarks in turn, and says what `softwarp check` makes of it.
# Usage: remove_barriers.sh SOFTWARP NVCC
set -euo pipefail
export softwarp=$1 nvcc=$2
cd "$(dirname "$0")/../../.."
folder=$(mktemp -d)
export folder
trap 'rm -rf "$folder"' EXIT

try_without() {
  local file=${1%:*} line=${1#*:} copy=$folder/${1//[\/:]/_}
  sed "${line}s/__syncthreads()/(void)0/" "$file" >"$copy.cu"
  "$nvcc" -gencode arch=compute_90a,code=compute_90a -lineinfo -Xcompiler=-fopenmp -I "$(dirname "$file")" "$copy.cu" -o "$copy"
  "$softwarp" check --json "$copy.json" "$copy" >/dev/null 2>&1 || true
  local kinds
  kinds=$(sed -n 's/.*"kind": "\(.*\)",/\1/p' "$copy.json" | sort -u | paste -sd ' ')
  printf '%-48s%s\n' "$1" "${kinds:-NOT CAUGHT}"
  [ -n "$kinds" ]
}
export -f try_without

grep -n '__syncthreads()' benchmarks/*/*.cu examples/{tutorial,ray}/*.cu | cut -d: -f1,2 | xargs -P "$(nproc)" -I{} bash -ec 'try_without {}'
