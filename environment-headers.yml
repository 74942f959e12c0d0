# The headers of NVIDIA's larger libraries. ./setup.sh copies them into .deps/env, without the libraries themselves.
name: softwarp-headers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-cupti-dev=13.2
  - cuda-nvml-dev=13.2
  - libcudnn-dev=9.20
  - libcufft-dev=12.2
  - libcusolver-dev=12.1
  - libcusparse-dev=12.7
  - nccl=2.29.3
