"""cuDNN's other routines, with PyTorch's CPU kernels as the reference."""

import copy
import itertools

import torch.nn.functional as F
from common import *
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pack_padded_sequence


def recurrent(network, x):
    own = copy.deepcopy(network).to(x.device)
    y, state = own(pack_padded_sequence(x, [5, 3, 3, 1]))
    outputs = torch.cat([each.flatten() for each in (y.data, *(state if isinstance(state, tuple) else [state]))])
    weights = torch.autograd.grad(outputs.sin().sum(), list(own.parameters()), retain_graph=True)
    return torch.cat([outputs, *(each.flatten() for each in weights)])


kinds = [(nn.RNN, {}), (nn.RNN, {"nonlinearity": "relu"}), (nn.GRU, {}), (nn.LSTM, {}), (nn.LSTM, {"proj_size": 3})]
for (kind, options), both in itertools.product(kinds, (False, True)):
    network = kind(6, 7, 2, bias=both, bidirectional=both, **options)
    same(f"{network}", lambda x: recurrent(network, x), torch.randn(5, 4, 6), backward=True)
for cell in (nn.LSTMCell(6, 7), nn.GRUCell(6, 7)):
    same(f"{cell}", lambda x: copy.deepcopy(cell).to(x.device)(x)[0], torch.randn(4, 6), backward=True)

x, w = torch.randn(2, 4, 7, 8, 9), torch.randn(6, 2, 3, 2, 3)
same("conv3d", lambda x, w: F.conv3d(x, w, None, (1, 2, 1), (2, 0, 1), (2, 1, 1), 2), x, w, backward=True)
x, w = torch.randn(2, 8, 9, 11), torch.randn(8, 8, 3, 3)
same("doubles", lambda x, w: F.conv2d(x, w, stride=2), x.double(), w.double(), backward=True, tolerance=1e-10)
same(
    "halves, channels last",
    lambda x, w: F.conv2d(x.to(memory_format=torch.channels_last), w),
    x.half(),
    w.half(),
    backward=True,
    tolerance=5e-2,
)
same(
    "fused ReLU",
    lambda x, w, b: (
        torch.cudnn_convolution_relu(x, w, b, (1, 1), (1, 1), (1, 1), 1)
        if x.is_cuda
        else F.conv2d(x, w, b, padding=1).relu()
    ),
    x,
    w,
    torch.randn(8),
)


def running_statistics(x):
    norm = nn.BatchNorm2d(8).to(x.device)
    return [norm(x), norm.running_mean, norm.running_var, norm.eval()(x)]


same("running statistics", running_statistics, x * 3 + 1)
same(
    "sampling",
    lambda x, grid: F.grid_sample(x, grid, align_corners=True),
    x,
    torch.rand(2, 5, 6, 2) * 2.4 - 1.2,
    backward=True,
)
labels = torch.tensor([1, 2, 2, 4, 3], dtype=torch.int32)
same(
    "CTC",
    lambda x: F.ctc_loss(x.log_softmax(2), labels, [12, 12], [3, 2], reduction="none"),
    torch.randn(12, 2, 5),
    backward=True,
)


def attention(q, k, v, mask=None, **options):
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION if q.is_cuda else SDPBackend.MATH):
        return F.scaled_dot_product_attention(q, k, v, mask, **options)


def with_dropout():
    """With the identity for values, the result shows the mask, which the gradient must follow."""
    scores = torch.zeros(1, 2, 64, 64, device=DEVICE).half()
    values = torch.eye(64, device=DEVICE).half().repeat(1, 2, 1, 1).requires_grad_()
    weights = attention(scores, scores, values, dropout_p=0.25)
    assert 0.7 < (weights != 0).float().mean() < 0.8
    close(weights.max(), torch.tensor(1 / 48), 1e-3)
    close(torch.autograd.grad(weights, values, values.detach())[0], weights.mT, 1e-3)


q, k, v = torch.randn(3, 2, 4, 64, 32).half()
bias = torch.randn(2, 1, 64, 64).half()
loosely = {"backward": True, "tolerance": 1e-2}
same("attention", attention, q, k[:, :, :48], v[:, :, :48], **loosely)
same("causal attention", lambda *all: attention(*all, is_causal=True), q, k, v, **loosely)
same("grouped attention", lambda *all: attention(*all, enable_gqa=True), q, k[:, :2], v[:, :2], **loosely)
same("biased attention", lambda *all: attention(*all, bias.to(all[0].device)), q, k, v, **loosely)
if any(target.startswith("compute_") for target in torch.cuda.get_arch_list()):  # a kernel of PyTorch's sets the seed
    step("attention with dropout", with_dropout)
done()
