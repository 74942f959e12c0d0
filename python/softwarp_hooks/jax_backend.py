"""Lets JAX find our devices, and keep the PTX of what it compiles."""

import importlib.util
import os
from typing import Any

# With line information a cubin holds its PTX. Timing many versions of each kernel would only measure the simulator.
_FLAGS = "--xla_gpu_generate_line_info=true --xla_gpu_autotune_level=0"


def install(hardware_utils: Any) -> None:
    if not any(importlib.util.find_spec(f"jax_cuda{version}_plugin") for version in (12, 13)):
        return
    # It looks for the driver's files in /dev, and without them would quietly use the CPU.
    hardware_utils.has_visible_nvidia_gpu = lambda: True
    os.environ["XLA_FLAGS"] = f"{_FLAGS} {os.environ.get('XLA_FLAGS', '')}"
