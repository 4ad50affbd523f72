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
import torch_training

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
    gloo, apart = dist.new_group(backend="gloo"), pretended_hosts()
    say(f"{torch_calls.compare([dist.group.WORLD, apart], gloo)} calls match")
    say(f"losses match within {torch_training.compare(dist.group.WORLD, gloo):.1e}")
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
    direct = torch.ones(1)
    dist.group.WORLD.allreduce(direct, dist.ReduceOp.SUM).wait()
    expect.assertEqual(direct.item(), size)


def check_refusals():
    x = torch.ones(4)
    for text, call in {
        "any source": lambda: dist.recv(x),
        "on the CPU": lambda: dist.group.WORLD.allreduce([x.to("meta")]),
        "has 4 elements": lambda: dist.all_gather_single(x.clone(), x),
        "mixes": lambda: dist.reduce_scatter_single(x, x.double()),
        "does not split": lambda: dist.all_to_all_single(x.clone(), x, [9, 9], [9, 9]),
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
        (None, lambda group: dist.irecv(x, 1, group).wait(BRIEFLY)),
    ):
        dist.barrier()
        group = dist.new_group(timeout=timeout)
        dist.barrier()
        if dist.get_rank() == 0:
            expect.assertRaises(anax.TimeoutError, wait, group)
        dist.barrier()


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
        torch_training.check_tensor_parallel()
    check_what_gloo_lacks()
    check_refusals()
    check_timeouts()
    check_starting_again()
    say("done")
    if "--kill" in sys.argv:
        check_a_death()


if __name__ == "__main__":
    main()
