"""Under torchrun: two ranks, each with half of every batch, train to the weights of one with all of it."""

import copy
import os

import torch
from torch import distributed, nn

rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(rank)
distributed.init_process_group("nccl", device_id=torch.device("cuda", rank))
torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 6 * 6, 200), nn.Tanh(), nn.Linear(200, 10)
).cuda()
x, y = torch.randn(5, 16, 3, 8, 8).cuda(), torch.randint(10, (5, 16)).cuda()


def train(network, part):
    optimizer = torch.optim.SGD(network.parameters(), 0.1, 0.9)
    for images, labels in zip(x[:, part], y[:, part]):
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(images), labels).backward()
        optimizer.step()
    return torch.cat([each.detach().flatten() for each in network.parameters()])


alone = train(copy.deepcopy(model), slice(None))
together = train(nn.parallel.DistributedDataParallel(model), slice(rank, None, 2))
torch.testing.assert_close(together, alone)
distributed.barrier()
distributed.destroy_process_group()
if rank == 0:
    print("ok")
