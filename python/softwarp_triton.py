"""Triton without PyTorch: NumPy arrays on the device."""

import ctypes
import weakref
from typing import Any

import numpy as np
import numpy.typing as npt

_cuda = ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    status = getattr(_cuda, name)(*arguments)
    if status != 0:
        description = ctypes.c_char_p()
        _cuda.cuGetErrorName(status, ctypes.byref(description))
        raise RuntimeError(f"{name} failed with {(description.value or b'').decode()}")


def _ensure_context() -> None:
    context = ctypes.c_void_p()
    _call("cuInit", 0)
    _call("cuCtxGetCurrent", ctypes.byref(context))
    if not context:
        _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        _call("cuCtxSetCurrent", context)


class DeviceArray:
    """An array in C order, which a kernel takes as a pointer. Its values start undefined."""

    def __init__(self, shape: int | tuple[int, ...], dtype: npt.DTypeLike) -> None:
        self.shape = np.broadcast_shapes(shape)
        self.dtype = np.dtype(dtype)
        self._bytes = ctypes.c_size_t(int(np.prod(self.shape)) * self.dtype.itemsize)
        self._address = ctypes.c_uint64()
        _ensure_context()
        if self._bytes:
            _call("cuMemAlloc_v2", ctypes.byref(self._address), self._bytes)
            weakref.finalize(self, _cuda.cuMemFree_v2, self._address)

    def data_ptr(self) -> int:
        return self._address.value

    def numpy(self) -> npt.NDArray[Any]:
        """Waits for the kernels before it, and gives a copy."""
        values = np.empty(self.shape, self.dtype)
        _call("cuMemcpyDtoH_v2", ctypes.c_void_p(values.ctypes.data), self._address, self._bytes)
        return values


def to_device(values: npt.ArrayLike) -> DeviceArray:
    source = np.ascontiguousarray(values)
    array = DeviceArray(source.shape, source.dtype)
    _call("cuMemcpyHtoD_v2", array._address, ctypes.c_void_p(source.ctypes.data), array._bytes)
    return array
