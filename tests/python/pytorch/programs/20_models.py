"""Pretrained models give the CPU's outputs, and a training step its gradients."""

import copy

from common import *
from models import MODELS, loss_of


def relative_error(got, want):
    return ((got.cpu().double() - want).norm() / want.norm()).item()


def run(model, inputs):
    with torch.no_grad():
        outputs = model.eval()(inputs)
    loss_of(model.train()(inputs)).backward()
    return outputs, torch.cat([each.grad.flatten() for each in model.parameters()])


def compare(load, dtype, output_error, gradient_error):
    model, inputs = load()
    model, inputs = model.to(dtype), inputs.to(dtype) if inputs.is_floating_point() else inputs
    (outputs, gradients), (want, want_gradients) = (
        run(copy.deepcopy(model).to(DEVICE), inputs.to(DEVICE)),
        run(model, inputs),
    )
    errors = relative_error(outputs, want), relative_error(gradients, want_gradients)
    print(load.__name__, "errors", errors)
    assert errors[0] < output_error and errors[1] < gradient_error
    assert outputs.argmax(1).tolist() == want.argmax(1).tolist()


# Rounding can move an input of ReLU across 0, so the CPU's own gradients are up to 0.5% from those in doubles.
step("ResNet-18", lambda: compare(MODELS["ResNet-18"], torch.float, 1e-5, 2e-2))
step("ResNet-18 in doubles", lambda: compare(MODELS["ResNet-18"], torch.double, 1e-12, 1e-12))
step("DistilGPT2", lambda: compare(MODELS["DistilGPT2"], torch.float, 1e-5, 1e-4))
done()
