"""CPU tensors over the bytes of CUDA tensors, for the time of one operator."""

from __future__ import annotations

import ctypes
from typing import Any

import torch

from softwarp_hooks.pytorch import core

_CPU = torch.device("cpu")


def _over(storage: Any, like: torch.Tensor, device: torch.device) -> torch.Tensor:
    tensor = torch.empty(0, dtype=like.dtype, device=device)
    tensor.set_(storage, like.storage_offset(), like.shape, like.stride())
    torch._C._set_conj(tensor, like.is_conj())
    torch._C._set_neg(tensor, like.is_neg())
    return tensor


def _rebuilt(sparse: torch.Tensor, move: Any) -> torch.Tensor:
    if sparse.layout == torch.sparse_coo:
        parts = move(sparse._indices()), move(sparse._values())
        return torch.sparse_coo_tensor(*parts, sparse.shape, is_coalesced=sparse.is_coalesced(), check_invariants=False)
    if sparse.layout in (torch.sparse_csr, torch.sparse_bsr):
        indices = sparse.crow_indices(), sparse.col_indices()
    else:
        indices = sparse.ccol_indices(), sparse.row_indices()
    all_parts = map(move, (*indices, sparse.values()))
    return torch.sparse_compressed_tensor(*all_parts, sparse.shape, layout=sparse.layout, check_invariants=False)


def _mark_written(tensor: torch.Tensor) -> None:
    """So that the checker counts its elements as initialised."""
    if tensor.numel():
        last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride()))
        core.reach(tensor.data_ptr(), (last + 1) * tensor.element_size(), True)


class Views:
    """Tensors that share memory on the device share it here too, so the CPU kernels see any overlap."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._on_host: dict[int, Any] = {}  # storages, by their address on the device
        self._on_device: dict[int, Any] = {}  # and the reverse

    def to_host(self, tensor: torch.Tensor) -> torch.Tensor:
        if tensor.layout != torch.strided:
            return _rebuilt(tensor, self.to_host)
        storage = tensor.untyped_storage()
        address, size = storage.data_ptr(), storage.nbytes()
        if size == 0 or tensor.numel() == 0:
            return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=_CPU)
        if address not in self._on_host:
            memory = (ctypes.c_char * size).from_address(core.reach(address, size, False))
            self._on_host[address] = torch.frombuffer(memory, dtype=torch.uint8).untyped_storage()
            self._on_device[ctypes.addressof(memory)] = storage
        return _over(self._on_host[address], tensor, _CPU)

    def to_device(self, tensor: torch.Tensor) -> torch.Tensor:
        if tensor.layout != torch.strided:
            return _rebuilt(tensor, self.to_device)
        storage = tensor.untyped_storage()
        shared = self._on_device.get(storage.data_ptr())
        if shared is None:
            size = storage.nbytes()
            shared = torch.UntypedStorage(size, device=self._device)
            if size:
                ctypes.memmove(core.reach(shared.data_ptr(), size, True), storage.data_ptr(), size)
                self._on_device[storage.data_ptr()] = shared
        return _over(shared, tensor, self._device)

    def write_back(self, changed: torch.Tensor, tensor: torch.Tensor) -> None:
        """`changed` stood for `tensor` in an operator that writes to it, and may have been given a new size."""
        if tensor.layout != torch.strided:
            result = self.to_device(changed)
            tensor.copy_(result) if tensor.is_sparse else tensor.resize_as_sparse_(result).copy_(result)
        elif changed.untyped_storage().data_ptr() in self._on_device:
            if (changed.shape, changed.stride()) != (tensor.shape, tensor.stride()):
                tensor.as_strided_(changed.shape, changed.stride(), changed.storage_offset())
            _mark_written(tensor)
        else:
            if changed.shape != tensor.shape:
                tensor.resize_(changed.shape)
                if torch.ops.aten.is_non_overlapping_and_dense(changed):
                    tensor.as_strided_(changed.shape, changed.stride())
            self.to_host(tensor).copy_(changed)
            _mark_written(tensor)
