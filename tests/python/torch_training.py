"""Training with DDP and FSDP2, fed by forked loader workers."""

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import powerSGD_hook
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import parallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset


def make_model():
    torch.manual_seed(dist.get_rank())  # the ranks differ until rank 0 has shared its weights
    layers = nn.Linear(11, 67), nn.BatchNorm1d(67), nn.ReLU(), nn.Linear(67, 67), nn.Linear(67, 2)
    return nn.Sequential(*layers)


def ddp(group):
    model = make_model()
    model.unused = nn.Parameter(torch.ones(3))
    return nn.parallel.DistributedDataParallel(
        model, process_group=group, bucket_cap_mb=0.005, find_unused_parameters=True
    )


def ddp_with_chained_futures(group):
    """PowerSGD waits for further collectives inside the callbacks of futures."""
    model = nn.parallel.DistributedDataParallel(make_model(), process_group=group)
    state = powerSGD_hook.PowerSGDState(group, 2, start_powerSGD_iter=2)
    model.register_comm_hook(state, powerSGD_hook.powerSGD_hook)
    return model


def fsdp2(group):
    model, mesh = make_model(), DeviceMesh.from_group(group, "cpu")
    for module in (model[0], model[3], model):
        fully_shard(module, mesh=mesh)
    return model


def losses(model):
    inputs = torch.randn(48 * dist.get_world_size(), 11, generator=torch.manual_seed(1))
    examples = TensorDataset(inputs, inputs[:, :2] * 3)
    sampler = DistributedSampler(examples)
    loader = DataLoader(examples, 8, sampler=sampler, num_workers=2, multiprocessing_context="fork")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.5)
    found = []
    for epoch in range(2):  # the second forks while Anax has threads and streams
        sampler.set_epoch(epoch)
        for x, y in loader:
            optimizer.zero_grad()
            loss = nn.functional.mse_loss(model(x), y)
            loss.backward()
            optimizer.step()
            found.append(loss.item())
    return torch.tensor(found)


def check_tensor_parallel():
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(5, 12), nn.ReLU(), nn.Linear(12, 3)), torch.randn(4, 5)
    want, weight = model(x), model[0].weight.detach().clone()
    plan = {"0": parallel.ColwiseParallel(), "2": parallel.RowwiseParallel()}
    parallel.parallelize_module(model, init_device_mesh("cpu", (dist.get_world_size(),)), plan)
    torch.testing.assert_close(model(x) + 0, want)
    assert torch.equal(model[0].weight.full_tensor(), weight)


def compare(group, gloo):
    """Returns the largest relative difference between the losses."""
    worst = 0.0
    for wrap in (ddp, ddp_with_chained_futures, fsdp2):
        got, want = losses(wrap(group)), losses(wrap(gloo))
        assert want[6:].mean() < want[:6].mean(), f"{wrap.__name__} does not learn: {want}"
        torch.testing.assert_close(got, want, rtol=1e-5, atol=0)
        worst = max(worst, ((got - want) / want).abs().max().item())
    return worst
