"""Compares `cuda` with `cpu` on PyTorch's own operator samples in float32, forward and backward.

Usage: operator_samples.py [--samples N] [--part I/N] [NAME...]. It prints a line for each operator.
"""

import argparse
import cmath
import itertools
import os
import sys
import time
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

# Their results are random or undefined, so only shapes and types are compared.
UNDEFINED = (
    "empty",
    "new_empty",
    "rand",
    "bernoulli",
    "cauchy",
    "exponential",
    "geometric",
    "log_normal",
    "multinomial",
    "normal",
    "uniform",
    "nn.functional.dropout",
    "nn.functional.alpha_dropout",
    "nn.functional.feature_alpha_dropout",
    "nn.functional.rrelu",
    "nn.functional.fractional_max_pool",
    "pca_lowrank",
    "svd_lowrank",
)


def eigenvalues(result):
    values = result if isinstance(result, torch.Tensor) else result[0]
    return [part.sort().values for part in (values.real, values.imag)]


# What a result leaves open: signs of vectors, the order of eigenvalues, which of equal values is chosen.
CANONICAL = {"linalg.eig": eigenvalues, "linalg.eigvals": eigenvalues, "linalg.lstsq": lambda result: result[0]}


def moved(value, device):
    def move(x):
        if isinstance(x, torch.Tensor) and x.is_cuda and device == "cpu":
            if x.layout != torch.strided:
                return x.detach().cpu().requires_grad_(x.requires_grad)
            whole = torch.empty(0, dtype=x.dtype).set_(
                x.untyped_storage().cpu(), x.storage_offset(), x.shape, x.stride()
            )
            return (whole.conj() if x.is_conj() else whole).requires_grad_(x.requires_grad)
        is_device = isinstance(x, torch.device) or (isinstance(x, str) and x.startswith("cuda"))
        return device if is_device else x

    return tree_map(move, value)


def evaluate(op, sample, arguments):
    first, rest, keywords = arguments
    result = op(first, *rest, **keywords)
    if op.name in CANONICAL:
        result = CANONICAL[op.name](result)
    elif op.name in ("svd", "linalg.svd", "linalg.eigh"):
        result = sample.output_process_fn_grad(result)
    outputs = [x for x in tree_leaves(result) if isinstance(x, torch.Tensor) and x.requires_grad]
    inputs = [x for x in tree_leaves(arguments) if isinstance(x, torch.Tensor) and x.requires_grad]
    if not outputs or not inputs:
        return result, []
    outputs = [x if x.layout == torch.strided else x.to_dense() for x in outputs]
    weights = [torch.linspace(-1, 2, x.numel()).reshape(x.shape).to(x.dtype).to(x.device) for x in outputs]
    return result, torch.autograd.grad(outputs, inputs, weights, allow_unused=True)


def is_random(op, sample):
    drops = op.name.endswith(("attention", "attention_forward")) and any(
        isinstance(value, float) and 0 < value < 1 for value in (*sample.args, sample.kwargs.get("dropout_p"))
    )
    return drops or op.name.startswith(UNDEFINED)


def compare(got, want, values):
    for own, other in zip(tree_leaves(got), tree_leaves(want), strict=True):
        if not isinstance(other, torch.Tensor):
            assert own == other or (cmath.isnan(own) and cmath.isnan(other)), f"{own} is not {other}"
        elif values:
            own, other = (
                x.detach().cpu() if x.layout == torch.strided else x.detach().cpu().to_dense() for x in (own, other)
            )
            is_inexact = other.is_floating_point() or other.is_complex()
            scale = other.abs().nan_to_num(0, 0, 0).max().item() if is_inexact and other.numel() else 0
            tolerances = {"rtol": 1e-3, "atol": 1e-5 + 1e-5 * scale} if is_inexact else {}
            torch.testing.assert_close(own, other, equal_nan=True, **tolerances)
        else:
            assert (own.shape, own.dtype) == (other.shape, other.dtype)


def check(op, most):
    """Gives a verdict, and what is behind it."""
    differentiates = op.supports_autograd and torch.float32 in op.supported_backward_dtypes("cuda")
    samples = list(itertools.islice(op.sample_inputs("cuda", torch.float32, requires_grad=differentiates), 400))
    compared = 0
    for sample in samples[:: max(len(samples) // most, 1)][:most]:
        arguments = sample.input, sample.args, sample.kwargs
        try:
            want = evaluate(op, sample, moved(arguments, "cpu"))
        except (RuntimeError, NotImplementedError, ValueError):
            continue  # the CPU lacks it
        got = evaluate(op, sample, arguments)
        try:
            compare(got, want, not is_random(op, sample))
        except AssertionError as error:
            return "differs", f"{' '.join(str(error).split())[:200]} {sample.summary()[:200]}"
        compared += 1
    return ("agrees", f"{compared} samples") if compared else ("skipped", "the CPU runs none of its samples")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--samples", type=int, default=8)
    parser.add_argument("--part", default="0/1")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--start", type=int, default=0)
    options = parser.parse_args()
    part, parts = map(int, options.part.split("/"))
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for index, op in list(enumerate(op_db))[options.start :]:
        if index % parts != part:
            continue
        if options.names and op.full_name not in options.names:
            continue
        if not all(op.supports_dtype(torch.float32, device) for device in ("cpu", "cuda")):
            continue
        start = time.monotonic()
        try:
            verdict, details = check(op, options.samples)
        except Exception as error:
            verdict, details = "fails", f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
        print(verdict, op.full_name, f"{time.monotonic() - start:.1f}s", details, flush=True)
        try:
            torch.cuda.synchronize()
        except RuntimeError:  # a fault lasts as long as its process
            os.execv(sys.executable, [sys.executable, *sys.argv, "--start", str(index + 1)])


if __name__ == "__main__":
    main()
