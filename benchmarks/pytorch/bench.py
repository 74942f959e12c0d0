"""Times PyTorch on softwarp beside PyTorch on the CPU. docs/results/performance.md explains the rows.

Usage: bench.py SOFTWARP
"""

import copy
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

ROUNDS = 7
FIRST_KERNEL = "import sys, torch; (torch.ones(4, device=sys.argv[1]) + 1).cpu()"


def seconds_of(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def measure() -> None:
    """In the process under softwarp. The two devices take turns."""
    import torch
    from models import MODELS, loss_of

    def infer(model: torch.nn.Module, inputs: torch.Tensor) -> None:
        with torch.inference_mode():
            model.eval()(inputs).cpu()

    def train(model: torch.nn.Module, inputs: torch.Tensor) -> None:
        model.zero_grad()
        loss_of(model.train()(inputs)).backward()
        torch.cuda.synchronize()

    rows = {}
    for name, load in MODELS.items():
        model, inputs = load()
        both = [(copy.deepcopy(model).cuda(), inputs.cuda()), (model, inputs)]
        for kind, step, rounds in (("inference", infer, ROUNDS), ("a training step", train, 3)):
            times = [[seconds_of(step, *each) for each in both] for _ in range(rounds + 1)]
            rows[f"{name}, {kind}: the first"] = times[0]
            rows[f"{name}, {kind}: the second"] = times[1]
            rows[f"{name}, {kind}: later ones"] = [statistics.median(column) for column in zip(*times[2:])]
    print(json.dumps(rows))


def main(softwarp: str) -> None:
    def run(*command: str) -> str:
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    with tempfile.TemporaryDirectory() as cache:
        os.environ["SOFTWARP_CACHE_DIR"] = cache
        for title in ("With an empty cache", "In a second process"):
            print(f"{title:48}{'softwarp, ms':>14}{'CPU, ms':>10}{'ratio':>8}")
            for name, (own, cpu) in json.loads(run(softwarp, "run", sys.executable, __file__)).items():
                print(f"{name:48}{own * 1000:14.0f}{cpu * 1000:10.0f}{own / cpu:7.1f}x")
        commands = [
            (softwarp, "run", sys.executable, "-c", FIRST_KERNEL, "cuda"),
            (sys.executable, "-c", FIRST_KERNEL, "cpu"),
        ]
        pairs = [[seconds_of(run, *command) for command in commands] for _ in range(ROUNDS)]
    own, cpu = (statistics.median(column) for column in zip(*pairs))
    print(f"import torch and a first kernel: {own:.2f} s, and {cpu:.2f} s on the CPU")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) > 1 else measure()
