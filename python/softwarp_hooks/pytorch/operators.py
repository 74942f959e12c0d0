"""Chooses the operators whose CUDA kernels are replaced, and with what."""

from __future__ import annotations

import functools
import re
import warnings
from collections.abc import Callable
from typing import Any

import torch

from softwarp_hooks.pytorch import core, substitutes
from softwarp_hooks.pytorch.cpu_kernel import CpuKernel, refuse

# These launch no kernel of PyTorch's: they allocate, describe tensors, or call cuDNN.
_KEPT = re.compile(
    r"(_use|_scaled_dot_product)?_?(cudnn|miopen)_.*"
    r"|empty.*|_efficientzerotensor|set_|resize.*|record_stream|is_.*|_pin_memory|_local_scalar_dense"
    r"|_fused_sdp_choice|_nnz|_dim[IV]|(sparse|dense)_dim|_coalesced_|sparse_resize.*|copy_sparse_to_sparse_"
    r"|_sparse_.*_tensor_.*|_nested_.*"
)
_KEPT_FOR_SPARSE = {"copy_", "clone"}

# These have one function for all devices, which launches kernels by itself.
_COMPOSITE = {"copy_", "convolution", "_convolution"}

# For each dispatch key, the one that would serve the same tensors on the CPU.
_KEYS = {"CUDA": "CPU", "SparseCUDA": "SparseCPU", "SparseCsrCUDA": "SparseCsrCPU"}

_library = torch.library.Library("aten", "IMPL")  # its registrations last as long as it does


def _copy(on_cpu: CpuKernel, to: torch.Tensor, source: torch.Tensor, non_blocking: bool = False) -> Any:
    """What is a plain copy on a card is one here, so that a profile shows it."""
    alike = [(x.dtype, x.shape, x.stride(), x.is_conj(), x.is_neg(), x.layout) for x in (to, source)]
    if alike[0] != alike[1] or not to.is_contiguous() or source.is_meta:
        if source.is_cuda and source.device != to.device:
            torch.cuda.current_stream(source.device).synchronize()
        if source.is_cuda and to.is_cuda and source.device != to.device:
            source = source.cpu()
        return on_cpu(to, source)
    stream = torch.cuda.current_stream(source.device if source.is_cuda else to.device)
    crosses = source.device != to.device
    if crosses and to.is_cuda:
        torch.cuda.current_stream(to.device).synchronize()
    with torch.cuda.device(stream.device):
        core.copy(to.data_ptr(), source.data_ptr(), to.nbytes, stream.cuda_stream)
    if crosses:
        stream.synchronize()
    return to


def _kernel_for(name: str, key: str) -> Callable[..., Any]:
    packet, _, overload = name.partition(".")
    operator = getattr(getattr(torch.ops.aten, packet), overload or "default")
    if packet == "copy_":
        return functools.partial(_copy, CpuKernel(operator))
    if name in substitutes.BY_NAME:
        return CpuKernel(operator, substitutes.BY_NAME[name])
    if torch._C._dispatch_has_computed_kernel_for_dispatch_key(f"aten::{name}", _KEYS[key]):
        return CpuKernel(operator)
    from torch._decomp import decomposition_table

    if operator in decomposition_table:
        return CpuKernel(operator, decomposition_table[operator])
    refuse(f"aten::{name}")


def _on_first_call(name: str, key: str) -> Callable[..., Any]:
    """Of the thousands of operators, a program uses few."""
    kernel = functools.cache(lambda: _kernel_for(name, key))
    return lambda *positional, **keywords: kernel()(*positional, **keywords)


def _is_view(name: str) -> bool:
    packet, _, overload = name.partition(".")
    schema = torch._C._get_schema(f"aten::{packet}", overload)
    return any(result.alias_info and not result.alias_info.is_write for result in schema.returns)


def register_all() -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch warns of replacing a kernel
        for key in _KEYS:
            listed = torch._C._dispatch_get_registrations_for_dispatch_key(key)
            names = {name[len("aten::") :] for name in listed if name.startswith("aten::")}
            names = names | _COMPOSITE if key == "CUDA" else names - _KEPT_FOR_SPARSE
            for name in names:
                if not _KEPT.fullmatch(name.partition(".")[0]) and not _is_view(name):
                    _library.impl(name, _on_first_call(name, key), key)
    # Attention then takes the form that is made of other operators.
    torch.backends.cuda.enable_flash_sdp(False)
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.backends.cuda.enable_cudnn_sdp(False)
