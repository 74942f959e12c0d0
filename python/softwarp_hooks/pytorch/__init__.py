"""PyTorch from PyPI has machine code and no PTX. There, its own operators run through its CPU kernels."""

from typing import Any

from softwarp_hooks.pytorch import core


def _take_over() -> None:
    from softwarp_hooks.pytorch import operators

    operators.register_all()


def install(torch: Any) -> None:
    if getattr(getattr(torch, "version", None), "cuda", None) and core.lacks_ptx("libtorch_cuda.so"):
        torch.cuda._lazy_call(_take_over)
