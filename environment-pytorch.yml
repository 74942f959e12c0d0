# conda-forge's PyTorch, whose kernels come with PTX. `make pytorch` installs it into .deps/pytorch/.
name: softwarp-pytorch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch=2.10.0=cuda129*  # it brings Triton
  - cuda-version=12.9
  - transformers
  - pytest
  # For building extensions.
  - ninja
  - cuda-nvcc
  - cuda-cudart-dev
  - libcublas-dev
  - libcusolver-dev
  - libcusparse-dev
  # For PyTorch's own operator samples.
  - hypothesis
  - scipy
  - pip
  - pip:
      - expecttest
