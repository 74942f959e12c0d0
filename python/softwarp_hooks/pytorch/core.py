"""The functions of cudart_shim/abi/library_calls.h that the hooks need."""

import ctypes

_core = ctypes.CDLL("libsoftwarp-core.so")


class _Operand(ctypes.Structure):
    _fields_ = [
        ("address", ctypes.c_void_p),
        ("width", ctypes.c_uint64),
        ("height", ctypes.c_uint64),
        ("pitch", ctypes.c_uint64),
        ("is_written", ctypes.c_bool),
    ]


def _check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"CUDA error {status}; softwarp has written the cause to stderr")


def lacks_ptx(library: str) -> bool:
    return bool(_core.softwarp_library_lacks_ptx(library.encode()) & 1)


def set_cache_off(is_off: bool) -> None:
    _core.softwarp_library_set_cache_off(is_off)


def uncached_bytes(device: int, resets_peak: bool = False) -> tuple[int, int]:
    """Now, and at the peak."""
    current, peak = ctypes.c_uint64(), ctypes.c_uint64()
    _core.softwarp_library_uncached_bytes(device, resets_peak, ctypes.byref(current), ctypes.byref(peak))
    return current.value, peak.value


def is_capturing(stream: int) -> bool:
    return bool(_core.softwarp_library_is_capturing(ctypes.c_void_p(stream)) & 1)


def begin(name: bytes, stream: int) -> None:
    """Waits for the stream. `name` must last for good."""
    _check(_core.softwarp_library_run_on_host(name, ctypes.c_void_p(stream)))


def reach(address: int, size: int, is_written: bool) -> int:
    """After `begin`: where the host finds device memory."""
    host = ctypes.c_uint64()
    _check(_core.softwarp_library_reach(ctypes.byref(_Operand(address, size, 1, 0, is_written)), ctypes.byref(host)))
    return host.value


def copy(to: int, source: int, size: int, stream: int) -> None:
    """In any direction. It only joins the stream."""
    ends = [ctypes.byref(_Operand(address, size, 1, size, False)) for address in (to, source)]
    _check(_core.softwarp_library_copy(*ends, ctypes.c_void_p(stream), True))


def report_lack(message: str) -> None:
    _core.softwarp_library_lacks(message.encode())
