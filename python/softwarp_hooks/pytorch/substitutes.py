"""For operators, or uses of them, that only CUDA has and that PyTorch has no decomposition for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


def _widening(softmax: Any) -> Callable[..., Any]:
    return lambda x, dim, half_to_float: softmax(x.float() if half_to_float else x, dim, False)


def _narrowing(backward: Any) -> Callable[..., Any]:
    return lambda gradient, y, dim, dtype: backward(gradient, y, dim, gradient.dtype).to(dtype)


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    from_input: Tensor,
    from_state: Tensor,
    c: Tensor,
    input_bias: Tensor | None = None,
    state_bias: Tensor | None = None,
) -> tuple[Tensor, ...]:
    i, f, g, o = (_biased(from_input, input_bias) + _biased(from_state, state_bias)).chunk(4, 1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    next_c = f * c + i * g
    return o * next_c.tanh(), next_c, torch.cat((i, f, g, o), 1)


def _lstm_cell_backward(
    dh: Tensor | None, dc: Tensor | None, c: Tensor, next_c: Tensor, kept: Tensor, has_bias: bool
) -> tuple[Tensor | None, ...]:
    i, f, g, o = kept.chunk(4, 1)
    squashed = next_c.tanh()
    dh = torch.zeros_like(c) if dh is None else dh
    total = _biased(dh * o * (1 - squashed**2), dc)
    parts = total * g * i * (1 - i), total * c * f * (1 - f), total * i * (1 - g**2), dh * squashed * o * (1 - o)
    gates = torch.cat(parts, 1)
    return gates, total * f, gates.sum(0) if has_bias else None


def _gru_cell(
    from_input: Tensor,
    from_state: Tensor,
    h: Tensor,
    input_bias: Tensor | None = None,
    state_bias: Tensor | None = None,
) -> tuple[Tensor, ...]:
    x_r, x_z, x_n = _biased(from_input, input_bias).chunk(3, 1)
    h_r, h_z, h_n = _biased(from_state, state_bias).chunk(3, 1)
    r, z = (x_r + h_r).sigmoid(), (x_z + h_z).sigmoid()
    n = (x_n + r * h_n).tanh()
    return n + z * (h - n), torch.cat((r, z, n, h, h_n), 1)


def _gru_cell_backward(dh: Tensor, kept: Tensor, has_bias: bool) -> tuple[Tensor | None, ...]:
    r, z, n, h, h_n = kept.chunk(5, 1)
    dn = dh * (1 - z) * (1 - n**2)
    dr, dz = dn * h_n * r * (1 - r), dh * (h - n) * z * (1 - z)
    gates = torch.cat((dr, dz, dn), 1), torch.cat((dr, dz, dn * r), 1)
    return *gates, dh * z, *(each.sum(0) if has_bias else None for each in gates)


BY_NAME: dict[str, Callable[..., Any]] = {
    "_softmax": _widening(aten._softmax),
    "_log_softmax": _widening(aten._log_softmax),
    "_softmax_backward_data": _narrowing(aten._softmax_backward_data),
    "_log_softmax_backward_data": _narrowing(aten._log_softmax_backward_data),
    "_thnn_fused_lstm_cell": _lstm_cell,
    "_thnn_fused_lstm_cell_backward_impl": _lstm_cell_backward,
    "_thnn_fused_gru_cell": _gru_cell,
    "_thnn_fused_gru_cell_backward": _gru_cell_backward,
}
