"""Training with DDP and FSDP2, fed by forked loader workers."""

import contextlib
import tempfile

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as checkpoint
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks, powerSGD_hook
from torch.distributed.checkpoint.state_dict import StateDictOptions, set_model_state_dict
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


def compiled_ddp(group):
    """DDP's broadcasts break the graph, and the compiler then meets the group's own code."""
    model = nn.parallel.DistributedDataParallel(make_model(), process_group=group)
    return torch.compile(model, backend="aot_eager")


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


def uneven_accumulation(group):
    """DDP with a hook, steps without communication, and ranks that run out of data early."""
    model = nn.parallel.DistributedDataParallel(make_model(), process_group=group)
    model.register_comm_hook(group, default_hooks.allreduce_hook)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02)
    with model.join():
        for step in range(2 + 2 * dist.get_rank()):
            with contextlib.nullcontext() if step % 2 else model.no_sync():
                model(torch.randn(8, 11)).square().mean().backward()
            if step % 2:
                optimizer.step()
                optimizer.zero_grad()
    return list(model.parameters())


def sparse_gradients(group):
    torch.manual_seed(0)
    table = nn.Embedding(9, 3, sparse=True)
    model = nn.parallel.DistributedDataParallel(table, process_group=group)
    model(torch.tensor([dist.get_rank(), 5])).square().sum().backward()
    return table.weight.grad.to_dense()


def calls_in_compiled_code(group):
    rank, size = dist.get_rank(), dist.get_world_size()

    @torch.compile(backend="aot_eager")
    def step(x):
        x = x * 2
        dist.all_reduce(x, group=group, async_op=True).wait()
        x, passed = x + rank, torch.empty(3)
        sending = dist.isend(x, (rank + 1) % size, group)
        dist.recv(passed, (rank - 1) % size, group)
        sending.wait()
        dist.broadcast(x, 1, group)
        return x * passed

    return [step(torch.arange(3.0) + rank + i) for i in range(2)]


def check_checkpoints():
    """On a mesh of two dimensions. Both calls ask the group which devices it serves."""
    model, size = make_model(), dist.get_world_size()
    mesh = init_device_mesh("cpu", (1, size), mesh_dim_names=("replicas", "shards"))
    fully_shard(model, mesh=mesh)
    torch.manual_seed(7)
    want = {"0.weight": torch.randn(67, 11)}
    options = StateDictOptions(full_state_dict=True, broadcast_from_rank0=True, strict=False)
    set_model_state_dict(model, {} if dist.get_rank() else dict(want), options=options)
    with tempfile.TemporaryDirectory() as own:
        folders = [own]
        dist.broadcast_object_list(folders)
        checkpoint.async_save(model.state_dict(), checkpoint_id=folders[0]).result()
        got = {"0.weight": torch.empty(67, 11)}
        checkpoint.load(got, checkpoint_id=folders[0])
        dist.barrier()
    torch.testing.assert_close(got, want, rtol=0, atol=0)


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
    for train in (uneven_accumulation, sparse_gradients, calls_in_compiled_code):
        torch.testing.assert_close(train(group), train(gloo))
    worst = 0.0
    for wrap in (ddp, compiled_ddp, ddp_with_chained_futures, fsdp2):
        got, want = losses(wrap(group)), losses(wrap(gloo))
        assert want[6:].mean() < want[:6].mean(), f"{wrap.__name__} does not learn: {want}"
        torch.testing.assert_close(got, want, rtol=1e-5, atol=0)
        worst = max(worst, ((got - want) / want).abs().max().item())
    return worst
