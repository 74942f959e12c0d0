"""Under `softwarp check`, gives each tensor an allocation of its own, so that an overrun into the next one shows."""

import functools
from typing import Any

from softwarp_hooks.pytorch import core

# Graphs and memory pools are made of the cache's blocks, so the first call of one of these brings it back.
_NEED_THE_CACHE = (
    "_graph_pool_handle",
    "_cuda_beginAllocateToPool",
    "_cuda_beginAllocateCurrentStreamToPool",
    "_cuda_beginAllocateCurrentThreadToPool",
)


def _restore_before(torch: Any, owner: Any, name: str) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def with_cache(*args: Any, **kwargs: Any) -> Any:
        torch.cuda.memory.caching_allocator_enable(True)
        return original(*args, **kwargs)

    setattr(owner, name, with_cache)


def turn_cache_off(torch: Any) -> None:
    if torch.cuda.get_allocator_backend() != "native" or not hasattr(torch.cuda.memory, "caching_allocator_enable"):
        return
    torch.cuda.memory.caching_allocator_enable(False)
    core.note_uncached_frees()
    _restore_before(torch, torch.cuda.CUDAGraph, "capture_begin")
    for name in _NEED_THE_CACHE:
        if hasattr(torch._C, name):
            _restore_before(torch, torch._C, name)
