#!/usr/bin/env bash
# Times every launch of our benchmarks on a real GPU with CUDA events. It needs only nvcc (12 or 13).
# Usage: capture.sh FOLDER [NAME...]
# FOLDER gets each program and its NAME.csv, and all.csv with all of them. docs/results/accuracy.md says how to compare.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
[ $# -gt 0 ] || { echo "usage: $0 FOLDER [NAME...]" >&2; exit 2; }
mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift

# Each with its arguments.
runs=("saxpy --time" "matmul_naive --time" "matmul_tiled --time" "reduction --time" "stencil --time"
      "mandelbrot --time" "nbody --time" "histogram --time" black_scholes bfs scan bitonic_sort convolution transformer
      coalescing corner_turning coarsening bank_conflicts vector_loads double_buffering
      "latency 2048" "streams 33554432 256 8" "elementwise 16777216" "sums 67108864" "sgemm 1024" "convolution_2d 1024")
for name in "$@"; do
  [[ " ${runs[*]} " == *" $name "* ]] || { echo "$0: no benchmark is called $name" >&2; exit 2; }
done

wrapped=--wrap=cudaLaunchKernel,--wrap=__cudaLaunchKernel,--wrap=__cudaGetKernel,--wrap=__cudaRegisterFunction
header="Kernel Name,Grid Size,Block Size,Duration (ns)"
echo "$header" >"$folder/all.csv"
: >"$folder/commands.txt"
for run in "${runs[@]}"; do
  read -r name arguments <<<"$run"
  [ $# = 0 ] || [[ " $* " == *" $name "* ]] || continue
  source=$(find "$here" "$here/../examples/tutorial" -name "$name.cu")
  nvcc -O2 -lineinfo -arch="${CAPTURE_ARCH:-native}" -std=c++17 "$source" "$here/capture/timed_launches.cu" -Xlinker "$wrapped" -o "$folder/$name"
  echo "$header" >"$folder/$name.csv"
  # shellcheck disable=SC2086
  CAPTURE_CSV=$folder/$name.csv ${CAPTURE_RUNNER:-} "$folder/$name" $arguments
  tail -n +2 "$folder/$name.csv" >>"$folder/all.csv"
  echo "./$run" >>"$folder/commands.txt"
done
