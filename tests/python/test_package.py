"""The package against NumPy. Most ranks are threads, which works only if waits release the GIL."""

# ruff: noqa: E402
import interpreters

interpreters.restart_with_numpy()

import array
import ast
import gc
import math
import os
import signal
import subprocess
import sys
import threading
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anax
import numpy as np
from numpy.testing import assert_array_equal as same

CONFIG = anax.Config(timeout=60, interface="lo")
REDUCERS = {
    "sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum,
    "band": np.bitwise_and, "bor": np.bitwise_or, "bxor": np.bitwise_xor,
}  # fmt: skip


def on_ranks(size, config=CONFIG):
    """Makes a test of a function that every rank runs."""

    def decorate(function):
        def rank_main(self, id, rank):
            with anax.Communicator.create(id, rank, size, config) as comm:
                function(self, comm)

        def test(self):
            id = anax.create_id("lo")
            with ThreadPoolExecutor(size) as pool:
                ranks = [pool.submit(rank_main, self, id, rank) for rank in range(size)]
            errors = [rank.exception() for rank in ranks if rank.exception()]
            if errors:
                raise min(errors, key=lambda error: isinstance(error, anax.AbortedError))

        return test

    return decorate


def two_ranks():
    id = anax.create_id("lo")
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(anax.Communicator.create, id, 1, 2, CONFIG)
        comm = anax.Communicator.create(id, 0, 2, CONFIG)
    return comm, other.result()


def data(rank, count, dtype="f4"):
    return np.random.default_rng([rank, count]).integers(0, 6, count).astype(dtype)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


class OldDLPack:
    def __init__(self, array):
        self.__dlpack__ = lambda stream=None: array.__dlpack__(stream=stream)


class Results(unittest.TestCase):
    @on_ranks(3)
    def test_every_type_and_operator(self, comm):
        for dtype in "bhiqBHIQefd?":
            for op, reducer in REDUCERS.items():
                if op.startswith("b") and dtype in "efd":
                    continue
                mine = data(comm.rank, 37, dtype)
                comm.allreduce(mine, op=op)
                want = reducer.reduce([data(r, 37, dtype) for r in range(3)], dtype=dtype)
                same(mine.view("u1"), want.view("u1"), f"{dtype} {op}")
        mine = np.array([3 + 6j], "c8") * comm.rank
        comm.allreduce(mine, op="avg")
        same(mine, [3 + 6j])
        halves = (np.float32([1.5, comm.rank]).view("u4") >> 16).astype("u2")
        comm.allreduce(halves, dtype="bf16")
        same((halves.astype("u4") << 16).view("f4"), [4.5, 3])

    @on_ranks(3)
    def test_every_collective(self, comm):
        for stream in (None, anax.Stream()):
            for dtype, block in (("i4", 0), ("c16", 5), ("f4", 20000)):
                self.check_equal_blocks(comm, stream, dtype, block)
            for dtype in ("i2", "c8"):
                self.check_unequal_blocks(comm, stream, dtype)

    def check(self, call, stream, send, want, *arguments, **options):
        recv = None if want is None else np.full_like(want, 99)
        call(send, recv, *arguments, **options, stream=stream)
        if stream:
            stream.synchronize()
        same(recv, want, call.__name__)

    def check_equal_blocks(self, comm, stream, dtype, block):
        me, is_root = comm.rank, comm.rank == 1
        of = np.stack([data(r, 3 * block, dtype).reshape(3, block) for r in range(3)])
        self.check(comm.allreduce, stream, of[me], of.sum(0, dtype))
        self.check(comm.reduce, stream, of[me], of.sum(0, dtype) if is_root else None, root=1)
        self.check(comm.allgather, stream, of[me], of)
        self.check(comm.reduce_scatter, stream, of[me], of.sum(0, dtype)[me])
        self.check(comm.gather, stream, of[me], of if is_root else None, root=1)
        self.check(comm.scatter, stream, of[1] if is_root else None, of[1, me], root=1)
        self.check(comm.alltoall, stream, of[me], of[:, me].copy())
        mine, swapped = of[me].copy(), of[me].copy()
        comm.broadcast(mine, root=2, stream=stream)
        comm.alltoall(swapped, stream=stream)
        comm.barrier(stream=stream)
        if stream:
            stream.synchronize()
        same(mine, of[2])
        same(swapped, of[:, me])

    def check_unequal_blocks(self, comm, stream, dtype):
        me, counts, backwards = comm.rank, [2, 0, 3], [3, 3, 0]
        parts = [data(r, counts[r], dtype) for r in range(3)]
        packed, turned = np.concatenate(parts), np.concatenate(parts[::-1])
        self.check(comm.allgatherv, stream, parts[me], packed, np.array(counts))
        self.check(comm.allgatherv, stream, parts[me], turned, counts, backwards)
        self.check(comm.reduce_scatterv, stream, turned, 3 * parts[me], counts, backwards)
        layout = (counts, backwards) if me == 2 else ()
        self.check(comm.gatherv, stream, parts[me], turned if layout else None, *layout, root=2)
        self.check(comm.scatterv, stream, turned if layout else None, parts[me], *layout, root=2)
        sent = [data(me, 2 * me + peer, dtype) for peer in range(3)]
        got = [data(peer, 2 * peer + me, dtype) for peer in range(3)]
        lengths = list(map(len, sent)), list(map(len, got))
        self.check(comm.alltoallv, stream, np.concatenate(sent), np.concatenate(got), *lengths)

    @on_ranks(3)
    def test_messages(self, comm):
        after, before = (comm.rank + 1) % 3, (comm.rank - 1) % 3
        got = np.empty(300000, "f4")
        comm.exchange([anax.Send(data(comm.rank, got.size), after, 7), anax.Recv(got, before, 7)])
        same(got, data(before, got.size))
        text = bytearray(6)
        with anax.Stream() as stream:
            comm.send(b"from %d" % comm.rank, after, tag=1, stream=stream)
            comm.recv(text, before, tag=1)
        self.assertEqual(text, b"from %d" % before)

    @on_ranks(2)
    def test_kinds_of_array(self, comm):
        for wrap in (memoryview, OnlyDLPack, OldDLPack):
            whole = np.arange(8.0).reshape(4, 2)
            comm.allreduce(wrap(whole[1:3]))
            same(whole.ravel(), [0, 1, 4, 6, 8, 10, 6, 7])
        numbers = array.array("l", [comm.rank, 5])
        comm.allreduce(numbers)
        self.assertEqual(list(numbers), [1, 10])
        records = np.array([(comm.rank, b"abc")], [("Odd", ">i4"), ("text", "S3")])
        comm.broadcast(records, root=1)
        self.assertEqual(records.tolist(), [(1, b"abc")])
        days = np.array([comm.rank, 7], "datetime64[D]")
        comm.broadcast(days, root=1)
        same(days.view("i8"), [1, 7])

    @on_ranks(2)
    def test_shareable_memory(self, comm):
        shared = anax.zeros((3, 100000), "f4")
        self.assertEqual((shared.shape, shared.any()), ((3, 100000), False))
        self.assertEqual(shared.ctypes.data % 128, 0)
        row = shared[1]
        del shared
        row += data(comm.rank, row.size)
        comm.allreduce(row)
        same(row, data(0, row.size) + data(1, row.size))
        self.assertEqual(
            [anax.zeros(()).shape, anax.zeros(0).size, len(anax.allocate(5))], [(), 0, 5]
        )

    @on_ranks(3)
    def test_dividing(self, comm):
        half = comm.split(None if comm.rank == 1 else 0, -comm.rank)
        chosen = comm.subset([2, 0])
        self.assertEqual(comm.domains(), [0, 0, 0])
        for part in (half, chosen):
            if comm.rank == 1:
                self.assertIsNone(part)
                continue
            with part:
                ranks = np.empty(2, int)
                part.allgather(np.array(comm.rank), ranks)
                same(ranks, [2, 0])


class Lifetimes(unittest.TestCase):
    @on_ranks(2)
    def test_a_stream_holds_arrays_until_it_is_idle(self, comm):
        if comm.rank == 1:
            for _ in range(2):
                comm.barrier()
                got = np.empty(1 << 18, "f4")
                comm.recv(got, 0)
                same(got, data(0, got.size))
                comm.barrier()
            return
        for drop_the_stream in (False, True):
            stream, sent = anax.Stream(), data(0, 1 << 18)
            watch = weakref.ref(sent)
            comm.send(sent, 1, stream=stream)
            follower = anax.Stream()
            follower.wait(stream.record())
            del sent
            stream = None if drop_the_stream else stream
            gc.collect()
            self.assertIsNotNone(watch())
            self.assertFalse(follower.query())
            comm.barrier()
            follower.record().synchronize()
            comm.barrier()
            while watch() is not None:
                (stream or anax.Stream()).synchronize()

    @on_ranks(1)
    def test_an_event_frees_only_what_came_before_it(self, comm):
        stream, early, late = anax.Stream(), np.ones(1), np.ones(1)
        watches = weakref.ref(early), weakref.ref(late)
        comm.allreduce(early, stream=stream)
        event = stream.record()
        comm.recv(late, 0, stream=stream)
        del early, late
        event.synchronize()
        self.assertEqual([watch() is None for watch in watches], [True, False])
        comm.send(np.ones(1), 0)
        stream.synchronize()
        self.assertIsNone(watches[1]())

    def test_a_closed_communicator_refuses(self):
        comm = anax.Communicator.from_env(anax.Config(timeout=math.inf))
        comm.close()
        comm.close()
        self.assertRaisesRegex(anax.StateError, "closed", comm.barrier)

    @on_ranks(2)
    def test_a_second_thread_cannot_close_or_join_in(self, comm):
        if comm.rank == 1:
            comm.recv(bytearray(), 0)
            comm.barrier()
            return
        waiter = threading.Thread(target=comm.barrier)
        waiter.start()
        with self.assertRaisesRegex(anax.StateError, "already under way"):
            while True:
                with self.assertRaises(anax.ArgumentError):
                    comm.broadcast(bytearray(), root=9, stream=anax.Stream())
        self.assertRaisesRegex(anax.StateError, "still waits", comm.close)
        comm.send(b"", 1)
        waiter.join()


class Failures(unittest.TestCase):
    @on_ranks(1)
    def test_bad_arguments_change_nothing(self, comm):
        x, frozen = np.ones(4), np.broadcast_to(np.ones(4), 4)
        for text, call in {
            "not contiguous": lambda: comm.allreduce(x[::2]),
            "in C order": lambda: comm.allreduce(OnlyDLPack(x.reshape(2, 2).T)),
            "read-only": lambda: comm.allreduce(frozen),
            "Python objects": lambda: comm.broadcast(np.array([None])),
            "mean nothing": lambda: comm.broadcast(np.zeros(1, "M8[s], O")),
            "of this type": lambda: comm.allreduce(np.zeros(1, "m8[s]")),
            "pass a contiguous": lambda: comm.broadcast(np.zeros(4, "M8[s]")[::2]),
            "would be written": lambda: comm.recv(np.frombuffer(bytes(8), "M8[s]"), 0),
            "different types": lambda: comm.allreduce(x, np.ones(4, "i8")),
            "have different": lambda: comm.allgather(np.ones(1, "M8[s]"), np.ones(1, "M8[ms]")),
            "recv have": lambda: comm.allgather(x.astype(">f4"), x.astype(">i4")),
            "recv has 3 items, not 4": lambda: comm.allgather(x, np.ones(3)),
            "no operator 'add'": lambda: comm.allreduce(x, op="add"),
            "byte order": lambda: comm.allreduce(x.astype(">f4")),
            "complex numbers": lambda: comm.allreduce(x.astype("c8"), op="max"),
            "size of bf16": lambda: comm.allreduce(x, dtype="bf16"),
            "need 5": lambda: comm.allgatherv(x, np.ones(4), [4], [1]),
            "negative": lambda: comm.allgatherv(x, np.ones(4), [4], [-1]),
            "2 counts or offsets": lambda: comm.alltoallv(x, np.ones(4), [2, 2], [4]),
            "must give recv": lambda: comm.gather(x),
            "root": lambda: comm.broadcast(x, root=1),
            "too large": lambda: comm.send(x, 2**32),
            "256 bytes": lambda: anax.Communicator.create(b"short", 0, 1),
            "above 0": lambda: anax.Communicator.from_env(anax.Config(timeout=0)),
        }.items():
            self.assertRaisesRegex(anax.ArgumentError, text, call)
        self.assertRaisesRegex(TypeError, "list", comm.allreduce, [1.0])
        self.assertRaisesRegex(anax.Error, "address space", anax.allocate, 2**62)
        comm.allreduce(frozen, x)

    @on_ranks(2)
    def test_a_mismatch_is_sticky(self, comm):
        self.assertRaises(anax.MismatchError, comm.allreduce, np.ones(1 + comm.rank))
        self.assertRaises(anax.MismatchError, comm.check)

    @on_ranks(2)
    def test_an_abort_carries_its_reason(self, comm):
        if comm.rank == 1:
            comm.abort("the disk is full: \udc80\0")
        with self.assertRaisesRegex(anax.AbortedError, "the disk is full"), anax.Stream() as stream:
            comm.barrier(stream=stream)

    def test_a_timeout(self):
        with self.assertRaises(TimeoutError) as caught:
            anax.Communicator.create(anax.create_id("lo"), 0, 2, anax.Config(start_timeout=0.1))
        self.assertIsInstance(caught.exception, anax.Error)


class Names(unittest.TestCase):
    def test_all_else_is_private(self):
        self.assertEqual([name for name in dir(anax) if name[0] != "_"], sorted(anax.__all__))

    def test_the_stub_agrees_with_the_module(self):
        def declared(body):
            for node in body:
                target = getattr(node, "target", None)
                name = target.id if target else getattr(node, "name", "_")
                if name[0] != "_":
                    yield name, dict(declared(node.body)) if isinstance(node, ast.ClassDef) else {}

        def found(owner):
            for name, value in vars(owner).items():
                if name[0] != "_":
                    yield name, dict(found(value)) if isinstance(value, type) else {}

        stub = ast.parse(Path(anax.__file__).with_name("_native.pyi").read_text())
        self.assertEqual(dict(declared(stub.body)), dict(found(anax._native)))

    def test_the_entry_point_for_torch_leaves_the_package_unloaded(self):
        probe = "import _anax_autoload, sys; sys.exit('anax' in sys.modules)"
        subprocess.run([sys.executable, "-c", probe], check=True)


def launch(ranks, source):
    command = [sys.executable, "-m", "anax", "run", "-n", str(ranks), "--grace", "60"]
    command += [sys.executable, "-c", "import anax, array, os, signal\n" + source]
    whole_lines = os.environ | {"PYTHONUNBUFFERED": ""}
    return subprocess.run(
        command, env=whole_lines, capture_output=True, text=True, timeout=120, check=False
    )


class Processes(unittest.TestCase):
    def test_survivors_name_the_dead_and_go_on(self):
        done = launch(
            3,
            """
comm = anax.Communicator.from_env()
if comm.rank == 1:
    os.kill(os.getpid(), signal.SIGKILL)
try:
    comm.barrier()
except anax.PeerError as error:
    rest, old = comm.shrink()
    total = array.array("i", [comm.rank + 1])
    rest.allreduce(total)
    print("rank 1" in str(error), old, total[0])
""",
        )
        self.assertEqual(done.stdout.count("True [0, 2] 4"), 2, done)

    def test_a_forked_child_is_refused_and_harmless(self):
        done = launch(
            2,
            """
comm, stream, memory = anax.Communicator.from_env(), anax.Stream(), anax.allocate(8)
comm.barrier(stream=stream)
if os.fork() == 0:
    try:
        comm.barrier()
    except anax.StateError:
        raise SystemExit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
stream.synchronize()
comm.allreduce(memory)
""",
        )
        self.assertEqual((done.returncode, done.stdout.split()), (0, ["7", "7"]), done)

    def test_ctrl_c_interrupts_every_wait(self):
        def on_a_stream(comm, finish):
            stream = anax.Stream()
            comm.barrier(stream=stream)
            finish(stream)

        def interrupt(wait, *arguments):
            timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
            with self.assertRaises(KeyboardInterrupt):
                timer.start()
                wait(*arguments)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupt(anax.Communicator.create, anax.create_id("lo"), 0, 2, CONFIG)
        for wait in (
            anax.Communicator.barrier,
            lambda comm: on_a_stream(comm, anax.Stream.synchronize),
            lambda comm: on_a_stream(comm, lambda stream: stream.record().synchronize()),
        ):
            comm, other = two_ranks()
            interrupt(wait, comm)
            self.assertRaises(anax.AbortedError, other.barrier)

    def test_ctrl_c_goes_before_the_failure_of_a_peer_that_it_ended(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        comm, other = two_ranks()

        def interrupt_both():
            signal.raise_signal(signal.SIGINT)
            other.abort("interrupted")

        timer = threading.Timer(0.01, interrupt_both)  # before the wait first looks for signals
        with self.assertRaises(KeyboardInterrupt):
            timer.start()
            comm.barrier()
        timer.join()


if __name__ == "__main__":
    unittest.main()
