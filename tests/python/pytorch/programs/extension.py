"""Usage: extension.py BUILD_FOLDER racing|synchronised"""

import sys
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

load(
    "example",
    [str(Path(__file__).with_suffix(".cu"))],
    extra_cuda_cflags=["-lineinfo"],
    build_directory=sys.argv[1],
    is_python_module=False,
)
x = torch.arange(256.0, device="cuda") * 2
assert torch.equal(torch.ops.example.reverse(x, sys.argv[2] == "synchronised"), x.flip(0))
print("ok")
