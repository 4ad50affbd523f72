"""Every call of torch.distributed, as cases that return what a rank holds afterwards.

A case runs once on Anax and once on Gloo. Gloo mishandles strided tensors, so it always gets
contiguous ones, while Anax gets each layout in turn. All values are distinct within a tensor as
far as its type allows, and small enough to reduce exactly.
"""

import itertools
from datetime import timedelta

import anax.torch
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from torch.distributed import ReduceOp

FILLER = 1
LAYOUTS = ("contiguous", "column", "transposed", "offset", "shareable")


class Run:
    """One run of a case: makes its tensors, and watches the memory around them."""

    def __init__(self, group, dtype=torch.float32, layout="contiguous", asynchronous=False):
        self.group, self.dtype, self.layout = group, dtype, layout
        self.rank, self.size = dist.get_rank(group), dist.get_world_size(group)
        self.ranks = dist.get_process_group_ranks(group)
        self.asynchronous = asynchronous
        self.margins = []
        self.seeds = itertools.count(1000 * self.rank)

    def tensor(self, rows=4, columns=3):
        generator = torch.Generator().manual_seed(next(self.seeds))
        values = torch.randperm(rows * columns, generator=generator).view(rows, columns)
        values = values % (2 if self.dtype == torch.bool else 6 if self.dtype.itemsize < 4 else 97)
        if self.dtype.is_complex:
            values = values + 1j * values.flip(0)
        return self.place(rows, columns).copy_(values)

    def tensors(self, rows=None):
        return [self.tensor(count) for count in rows or [4] * self.size]

    def place(self, rows, columns):
        if self.layout == "column":
            whole = torch.full((rows, columns, 2), FILLER, dtype=self.dtype)
            self.margins.append(whole[:, :, 0])
            return whole[:, :, 1]
        if self.layout == "offset":
            whole = torch.full((rows + 2, columns), FILLER, dtype=self.dtype)
            self.margins += [whole[0], whole[-1]]
            return whole[1:-1]
        if self.layout == "transposed":
            return torch.empty(columns, rows, dtype=self.dtype).t()
        make = anax.torch.empty if self.layout == "shareable" else torch.empty
        return make(rows, columns, dtype=self.dtype)

    def call(self, function, *arguments, **options):
        work = function(*arguments, **options, group=self.group, async_op=self.asynchronous)
        if self.asynchronous:
            work.wait()

    def check_margins(self):
        assert all((margin == FILLER).all() for margin in self.margins), "wrote outside a view"


def all_reduce(run, op=ReduceOp.SUM, rows=4):
    x = run.tensor(rows)
    run.call(dist.all_reduce, x, op)
    return x


def all_reduce_coalesced(run):
    xs = run.tensors([2, 5])
    run.call(dist.all_reduce_coalesced, xs)
    return xs


def reduce(run):
    x = run.tensor()
    run.call(dist.reduce, x, run.ranks[1])
    return x if run.rank == 1 else None  # Gloo spoils the others'


def reduce_scatter(run):
    out, parts = run.tensor(), run.tensors()
    run.call(dist.reduce_scatter, out, parts)
    return out


def reduce_scatter_single(run, op=ReduceOp.SUM):
    out, x = run.tensor(), run.tensor(4 * run.size)
    run.call(dist.reduce_scatter_single, out, x, op)
    return out, x


def broadcast(run):
    x = run.tensor()
    run.call(dist.broadcast, x, run.ranks[1])
    return x


def all_gather(run):
    parts, x = run.tensors(), run.tensor()
    run.call(dist.all_gather, parts, x)
    return parts, x


def all_gather_single(run):
    out, x = run.tensor(4 * run.size), run.tensor()
    run.call(dist.all_gather_single, out, x)
    return out, x


def all_gather_in_place(run):
    out = run.tensor(4 * run.size)
    run.call(dist.all_gather_single, out, out.chunk(run.size)[run.rank])
    return out


def all_gather_coalesced(run):
    outs, xs = [run.tensors([2, 5]) for _ in run.ranks], run.tensors([2, 5])
    run.call(dist.all_gather_coalesced, outs, xs)
    return outs


def gather(run):
    parts, x = run.tensors() if run.rank == 1 else None, run.tensor()
    run.call(dist.gather, x, parts, run.ranks[1])
    return parts, x


def scatter(run):
    parts, x = run.tensors() if run.rank == 1 else None, run.tensor()
    run.call(dist.scatter, x, parts, run.ranks[1])
    return parts, x


def all_to_all_single(run):
    out, x = run.tensor(2 * run.size), run.tensor(2 * run.size)
    run.call(dist.all_to_all_single, out, x)
    return out, x


def all_to_all_split(run):
    sent = [2 * run.rank + peer for peer in range(run.size)]
    got = [2 * peer + run.rank for peer in range(run.size)]
    out, x = run.tensor(sum(got)), run.tensor(sum(sent))
    run.call(dist.all_to_all_single, out, x, got, sent)
    return out, x


def all_to_all(run):
    outs, xs = run.tensors(), run.tensors()
    run.call(dist.all_to_all, outs, xs)
    return outs, xs


def send_and_recv(run):
    x = run.tensor()
    if run.rank == 0:
        dist.send(x, run.ranks[1], run.group, tag=5)
    if run.rank == 1:
        assert dist.recv(x, run.ranks[0], run.group, tag=5) == run.ranks[0]
    return x


def tags_out_of_order(run, rows=4):
    after, before = run.ranks[(run.rank + 1) % run.size], run.ranks[run.rank - 1]
    sent, got = run.tensors([rows] * 3), run.tensors([rows] * 3)
    works = [dist.isend(sent[tag], after, run.group, tag) for tag in range(3)]
    for tag in (2, 0, 1):
        dist.irecv(got[tag], before, run.group, tag).wait()
    for work in works:
        work.wait()
    return got


def batch_isend_irecv(run):
    after, before = run.ranks[(run.rank + 1) % run.size], run.ranks[run.rank - 1]
    sent, got = run.tensors([2, 5]), run.tensors([2, 5])
    batch = [dist.P2POp(dist.irecv, x, before, run.group) for x in got]
    batch += [dist.P2POp(dist.isend, x, after, run.group) for x in sent]
    for work in dist.batch_isend_irecv(batch):
        work.wait()
    return got


def scalars(run):
    x, parts = run.tensor()[0, 0], [part[0, 0] for part in run.tensors()]
    run.call(dist.all_gather, parts, x)
    run.call(dist.all_reduce, x)
    return parts, x


def nothing_at_all(run):
    empty = run.tensor(0)
    run.call(dist.broadcast, empty, run.ranks[1])
    run.call(dist.all_gather, run.tensors([0] * run.size), empty)
    run.call(dist.all_to_all_single, run.tensor(0), empty)
    return all_reduce(run)


def objects(run):
    group, root, mine = run.group, run.ranks[1], {"rank": run.rank, "text": "é" * 50 * run.rank}
    everyone, gathered, spread, one = [None] * run.size, [None] * run.size, [mine, 3], [None]
    dist.all_gather_object(everyone, mine, group)
    dist.gather_object(mine, gathered if run.rank == 1 else None, root, group)
    dist.broadcast_object_list(spread, root, group)
    dist.scatter_object_list(one, everyone[::-1], root, group)
    message = [mine]
    if run.rank == 0:
        dist.send_object_list(message, root, group)
    if run.rank == 1:
        dist.recv_object_list(message, run.ranks[0], group)
    return repr([everyone, gathered, spread, one, message])


def many_under_way(run):
    xs = run.tensors(range(1, 50))
    works = [dist.all_reduce(x, group=run.group, async_op=True) for x in xs]
    doubled = works[-1].get_future().then(lambda future: future.value()[0] * 2)
    between = all_reduce(run)
    run.call(dist.barrier)
    for work in reversed(works):
        work.wait()
    assert all(work.is_completed() for work in works)
    return xs, between, doubled.wait()


def functional_collectives(run):
    x, group = run.tensor(2 * run.size), run.group
    results = [
        functional.all_reduce(x, "max", group),
        functional.all_gather_tensor(x, 0, group),
        functional.reduce_scatter_tensor(x, "sum", 0, group),
        functional.all_to_all_single(x, None, None, group),
        functional.broadcast(x, 1, group),
    ]
    return [result + 0 for result in results]


def short_forms(run):
    """The group's own methods also take bare tensors, and the fields of their options."""
    group, is_root, patience = run.group, run.rank == 1, timedelta(minutes=3)
    xs, everyone, gathered = run.tensors([4] * 7), run.tensors(), run.tensors()
    group.allreduce(xs[0]).wait()
    group.allreduce([xs[1]], op=ReduceOp.MAX, timeout=patience).wait()
    group.broadcast(xs[2], root=1).wait()
    group.reduce(xs[3], 1, ReduceOp.MIN).wait()
    group.allgather(everyone, xs[4]).wait()
    group.gather(gathered if is_root else [], xs[4], 1).wait()
    group.scatter(xs[5], everyone if is_root else [], 1, patience).wait()
    group.reduce_scatter(xs[6], everyone, ReduceOp.MAX).wait()
    group.barrier(patience).wait()
    group.monitored_barrier(patience, wait_all_ranks=True)
    return xs[:3], is_root and xs[3], xs[4:], everyone, gathered


def sparse(run):
    x = (run.tensor() % 3).to_sparse(1)
    run.call(dist.all_reduce, x)
    return x.to_dense()


SUMS = [all_reduce, all_reduce_coalesced, reduce, reduce_scatter, reduce_scatter_single]
MOVES = [
    broadcast, all_gather, all_gather_single, all_gather_in_place, all_gather_coalesced, gather,
    scatter, all_to_all_single, all_to_all_split, all_to_all, send_and_recv, tags_out_of_order,
    batch_isend_irecv,
]  # fmt: skip
INTEGERS = [torch.int8, torch.uint8, torch.int32, torch.int64]
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


def cases():
    """Each is a function, its type, the layouts to try, and further arguments."""
    for case in SUMS + MOVES:
        yield case, torch.float32, LAYOUTS, {}
        for dtype in (torch.bfloat16, torch.int64, torch.bool):
            yield case, dtype, LAYOUTS[:2], {}
    for case in (all_reduce, broadcast, all_gather, all_to_all_single, send_and_recv):
        yield case, torch.complex64, LAYOUTS[:2], {}
    for dtype in [*INTEGERS, *FLOATS, torch.bool]:
        ops = [ReduceOp.SUM, ReduceOp.PRODUCT, ReduceOp.MIN, ReduceOp.MAX]
        ops += [ReduceOp.AVG] if dtype in FLOATS else [ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR]
        for op in ops:
            yield all_reduce, dtype, LAYOUTS[:1], {"op": op}
    yield reduce_scatter_single, torch.float32, LAYOUTS[:1], {"op": ReduceOp.AVG}
    for rows in (0, 100_000):
        yield all_reduce, torch.float32, LAYOUTS, {"rows": rows}
    yield tags_out_of_order, torch.float32, LAYOUTS[:2], {"rows": 100_000}
    for case in (many_under_way, short_forms):
        yield case, torch.float32, LAYOUTS[:2], {}
    for case in (scalars, nothing_at_all):
        yield case, torch.float32, LAYOUTS[:1], {}
    for case in (objects, functional_collectives, sparse):
        yield case, torch.float32, LAYOUTS[:1], {}


def assert_same(got, want, exactly):
    if isinstance(want, (list, tuple)):
        assert len(got) == len(want)
        for i, part in enumerate(want):
            assert_same(got[i], part, exactly)
    elif not isinstance(want, torch.Tensor):
        assert got == want, (got, want)
    elif exactly:
        assert got.dtype == want.dtype and torch.equal(got, want), (got, want)
    else:
        torch.testing.assert_close(got, want)


def compare(groups, gloo):
    """Compares each of Anax's groups with Gloo's of the same ranks. Returns how often."""
    compared = 0
    for case, dtype, layouts, options in cases():
        setting = "Gloo"
        try:
            want = case(Run(gloo, dtype), **options)
            for setting in itertools.product(groups, layouts, (False, True)):
                run = Run(setting[0], dtype, *setting[1:])
                assert_same(case(run, **options), want, options.get("op") != ReduceOp.AVG)
                run.check_margins()
                compared += 1
        except Exception as error:
            error.add_note(f"in {case.__name__} of {dtype} with {options}, on {setting}")
            raise
    return compared
