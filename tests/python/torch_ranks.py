"""What each rank runs under torchrun. --brief leaves out Gloo; --kill ends with rank 1 dead."""

import os
import signal
import sys
import threading
import unittest
import warnings
from datetime import timedelta

import anax.torch
import torch
import torch.distributed as dist
import torch_calls

expect = unittest.TestCase()
BRIEFLY = timedelta(seconds=0.2)


def say(text):
    os.write(1, f"rank {os.environ['RANK']}: {text}\n".encode())


def pretended_hosts():
    os.environ["ANAX_FABRIC"] = f"split={dist.get_world_size() - 1}"
    group = dist.new_group()
    del os.environ["ANAX_FABRIC"]
    return group


def compare_with_gloo():
    import torch_training  # which takes seconds

    gloo, apart = dist.new_group(backend="gloo"), pretended_hosts()
    say(f"{torch_calls.compare([dist.group.WORLD, apart], gloo)} calls match")
    say(f"losses match within {torch_training.compare(dist.group.WORLD, gloo):.1e}")
    torch_training.check_tensor_parallel()
    torch_training.check_checkpoints()
    if dist.get_world_size() > 2:
        pair, gloo_pair = dist.new_group([0, 2]), dist.new_group([0, 2], backend="gloo")
        if dist.get_rank() != 1:
            say(f"{torch_calls.compare([pair], gloo_pair)} calls match in a subgroup")


def check_what_gloo_lacks():
    rank, size = dist.get_rank(), dist.get_world_size()
    parts = [torch.arange(count + 1.0) + 10 * count for count in range(size)]
    got = [torch.empty_like(part) for part in parts]
    dist.all_gather(got, parts[rank])
    torch_calls.assert_same(got, parts, True)
    dist.reduce_scatter(got[rank], parts)
    torch_calls.assert_same(got[rank], size * parts[rank], True)

    if hasattr(dist, "gather_single"):  # from PyTorch 2.14
        columns = torch.zeros(2, size)
        dist.gather_single(torch.tensor([rank, rank + 0.5]), columns.t(), 1)
        expect.assertTrue(rank != 1 or columns.t().flatten().equal(torch.arange(2 * size) / 2))

    overlapping = torch.arange(size + 0.0) + rank
    dist.all_gather_single(overlapping, overlapping[:1])
    expect.assertEqual(overlapping.tolist(), list(range(size)))
    small = torch.tensor([rank + 1.0]).to(torch.float8_e5m2)
    dist.broadcast(small, 1)
    weight = torch.nn.Parameter(torch.ones(2, 2).t())
    dist.all_reduce(weight)
    with torch.inference_mode():
        inferred = torch.ones(2, 2).t()
        work = dist.all_reduce(inferred, async_op=True)
    work.get_future().wait()
    expect.assertEqual([small.item(), weight[0, 1].item(), inferred[0, 1].item()], [2, size, size])

    def again(future):
        return dist.all_reduce(future.value()[0], async_op=True).get_future().wait()

    chained = dist.all_reduce(torch.ones(1), async_op=True).get_future().then(again)
    expect.assertEqual(chained.wait()[0].item(), size * size)


def check_refusals():
    x = torch.ones(4)
    for text, call in {
        "any source": lambda: dist.recv(x),
        "on the CPU": lambda: dist.group.WORLD.allreduce([x.to("meta")]),
        "has 4 elements": lambda: dist.all_gather_single(x.clone(), x),
        "mixes": lambda: dist.reduce_scatter_single(x, x.double()),
        "does not split": lambda: dist.all_to_all_single(x.clone(), x, [9, 9], [9, 9]),
        "cannot be reduced": lambda: dist.all_reduce(x.to(torch.float8_e5m2)),
        "band": lambda: dist.all_reduce(x, dist.ReduceOp.BAND),
    }.items():
        expect.assertRaisesRegex(anax.Error, f"(?i){text}", call)
    with expect.assertRaises(anax.MismatchError):
        dist.all_reduce(torch.ones(1 + dist.get_rank()), group=dist.new_group())


def check_timeouts():
    x = torch.ones(1)
    for timeout, wait in (
        (timedelta(seconds=3), lambda group: dist.all_reduce(x, group=group)),
        (None, lambda group: dist.barrier(group, timeout=BRIEFLY)),
        (None, lambda group: dist.barrier(group, async_op=True, timeout=BRIEFLY).wait()),
        (None, lambda group: group.allreduce(x, timeout=BRIEFLY).wait()),
        (None, lambda group: dist.irecv(x, 1, group).wait(BRIEFLY)),
    ):
        dist.barrier()
        group = dist.new_group(timeout=timeout)
        dist.barrier()
        if dist.get_rank() == 0:
            text = "ranks? [12]" if timeout else "0.2 s"
            expect.assertRaisesRegex(anax.TimeoutError, text, wait, group)
        dist.barrier()


def monitored_barrier(group, timeout):
    if torch.__version__ < "2.14":  # which lets only Gloo through
        return group.monitored_barrier(timeout)
    return dist.monitored_barrier(group, timeout)


def check_monitored_barrier():
    for late in (0, 1):
        pair, text = dist.new_group([0, 1]), f"rank {late} did not reach monitored_barrier"
        dist.barrier()
        if dist.get_rank() == 1 - late:
            expect.assertRaisesRegex(anax.TimeoutError, text, monitored_barrier, pair, BRIEFLY)
        dist.barrier()
        if dist.get_rank() == late:
            expect.assertRaisesRegex(anax.AbortedError, text, dist.barrier, pair)


def check_ranks_that_never_come():
    """The error names them, after the group's timeout and not the store's."""
    for rank, absent in ((0, "rank 1"), (1, "rank 0")):
        if dist.get_rank() == rank:
            options = dist.distributed_c10d._DistributedBackendOptions()
            options.store, options.timeout = dist.HashStore(), BRIEFLY
            options.group_rank, options.group_size = rank, 2
            with expect.assertRaisesRegex(
                anax.TimeoutError, f"{absent} did not reach .* within 0.2"
            ):
                anax.torch.ProcessGroupAnax(options)


def check_starting_again():
    """Groups get the same names in the same store each time, and must leave nothing behind."""
    store, held = dist.distributed_c10d._get_default_store(), []
    place = {"rank": dist.get_rank(), "world_size": dist.get_world_size()}
    for _ in range(6):
        dist.destroy_process_group()
        dist.init_process_group("anax", store=store, **place)
        x = torch.ones(1)
        dist.all_reduce(x, async_op=True).get_future().wait()
        expect.assertEqual(x.item(), place["world_size"])
        held.append(threading.active_count())
    expect.assertEqual(held[-1], held[0])


def check_a_death():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # torchrun would end the survivors first
    plain, pair, apart = dist.new_group(), dist.new_group([1, 2]), pretended_hosts()
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2))
    loss = model(torch.ones(2)).sum()
    dist.barrier()
    if dist.get_rank() == 1:
        dist.recv(torch.empty(1), 0), dist.recv(torch.empty(1), 2)
        os.kill(os.getpid(), signal.SIGKILL)
    pending = dist.all_reduce(torch.ones(1), async_op=True).get_future()
    dist.isend(torch.ones(1), 1)
    expect.assertRaisesRegex(RuntimeError, "rank 1", pending.wait)
    expect.assertRaisesRegex(RuntimeError, "rank 1", loss.backward)
    if dist.get_rank() == 2:
        expect.assertRaisesRegex(anax.PeerError, r"rank 0.*\[1, 2\]", dist.barrier, pair)
    expect.assertRaisesRegex(anax.PeerError, "rank 1", dist.barrier, apart)
    with expect.assertRaises(anax.PeerError) as caught:
        dist.all_reduce(torch.ones(1), group=plain)
    say(f"told: {caught.exception}")


def main():
    warnings.simplefilter("ignore", FutureWarning)
    dist.init_process_group("anax", timeout=timedelta(minutes=3))
    expect.assertEqual((dist.get_backend(), dist.group.WORLD.name()), ("anax", "anax"))
    if "--brief" not in sys.argv:
        compare_with_gloo()
    check_what_gloo_lacks()
    check_refusals()
    check_timeouts()
    check_monitored_barrier()
    check_ranks_that_never_come()
    check_starting_again()
    say("done")
    if "--kill" in sys.argv:
        check_a_death()


if __name__ == "__main__":
    main()
