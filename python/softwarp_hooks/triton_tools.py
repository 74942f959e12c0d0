"""Gives reports the Python lines of Triton's kernels, and Triton the assembler that it needs for our devices."""

import os
import shutil
import sys
from typing import Any


def _find_assembler(triton: Any) -> None:
    # Triton from PyPI has its own. That of conda-forge looks on PATH, and for Blackwell under a name that its
    # packages do not have.
    if os.path.isdir(os.path.join(triton.__path__[0], "backends", "nvidia", "bin")):
        return
    assembler = shutil.which("ptxas", path=os.path.join(sys.prefix, "bin")) or shutil.which("ptxas")
    if assembler:
        os.environ.setdefault("TRITON_PTXAS_PATH", assembler)
        os.environ.setdefault("TRITON_PTXAS_BLACKWELL_PATH", assembler)


def install(triton: Any) -> None:
    kernel_class = getattr(sys.modules.get("triton.compiler.compiler"), "CompiledKernel", None)
    if kernel_class is None:
        return  # some other module of that name
    _find_assembler(triton)
    load_cubin = kernel_class._init_handles

    def load_ptx(kernel: Any) -> None:
        # The copy of the PTX that a cubin holds has no source lines.
        if kernel.module is None and "ptx" in kernel.asm:
            kernel.kernel = kernel.asm["ptx"].encode()
        load_cubin(kernel)

    kernel_class._init_handles = load_ptx
