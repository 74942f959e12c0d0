"""Keeps PyTorch away from kernels that softwarp cannot run.

Its build on PyPI has machine code and no PTX, so there its own operators run through its CPU kernels.
"""

import warnings
from typing import Any

from softwarp_hooks.pytorch import core


def _take_over() -> None:
    from softwarp_hooks.pytorch import operators

    operators.register_all()


def _avoid_magma(torch: Any) -> None:
    # conda-forge's MAGMA has PTX only for a later device than PyTorch's own PTX is for.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch calls this setting experimental
        torch.backends.cuda.preferred_linalg_library("cusolver")


def install(torch: Any) -> None:
    if not getattr(getattr(torch, "version", None), "cuda", None):
        return
    if core.lacks_ptx("libtorch_cuda.so"):
        torch.cuda._lazy_call(_take_over)
    else:
        _avoid_magma(torch)
