"""Bugs that only show if each tensor is an allocation of its own, and its free orders nothing."""

import sys

import torch

mended = sys.argv[2] == "mended"
if sys.argv[1] == "overrun":
    first = torch.zeros(128, device="cuda")
    second = torch.ones(128, device="cuda")
    # A view whose storage claims more than was allocated, as a wrong size in an extension would.
    interface = {"shape": (128 if mended else 256,), "typestr": "<f4", "data": (first.data_ptr(), False), "version": 2}
    torch.as_tensor(type("Alias", (), {"__cuda_array_interface__": interface})(), device="cuda").fill_(2)
else:
    side = torch.cuda.Stream()
    values = torch.ones(128, device="cuda")
    (values * 2).sum()
    if mended:
        side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        values.add_(1)
torch.cuda.synchronize()
print("ok")
