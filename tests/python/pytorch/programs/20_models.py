"""Pretrained models give the CPU's outputs, and a training step its gradients."""
import copy
from models import MODELS, loss_of
from common import *


def relative_error(got, want):
    return ((got.cpu().double() - want).norm() / want.norm()).item()


def run(model, inputs):
    with torch.no_grad():
        outputs = model.eval()(inputs)
    loss_of(model.train()(inputs)).backward()
    return outputs, torch.cat([each.grad.flatten() for each in model.parameters()])


def compare(load):
    model, inputs = load()
    (outputs, gradients), (want, want_gradients) = run(copy.deepcopy(model).to(DEVICE), inputs.to(DEVICE)), run(model, inputs)
    errors = relative_error(outputs, want), relative_error(gradients, want_gradients)
    print(load.__name__, "errors", errors)
    # Rounding can move an input of ReLU across 0, which changes a gradient by more than itself.
    assert errors[0] < 1e-5 and errors[1] < 5e-3 and outputs.argmax(1).tolist() == want.argmax(1).tolist()


for name, load in MODELS.items():
    step(name, lambda: compare(load))
done()
