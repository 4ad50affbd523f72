"""Sums ordinary memory through libhccl.so alone, with a thread for each rank and no headers."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

RANKS, COUNT, FP32, SUM = 3, 50_000, 4, 0

hccl = ctypes.CDLL("libhccl.so")
root = ctypes.create_string_buffer(4108)
assert hccl.HcclGetRootInfo(root) == 0


def run(rank):
    comm = ctypes.c_void_p()
    assert hccl.HcclCommInitRootInfo(RANKS, root, rank, ctypes.byref(comm)) == 0
    send = (ctypes.c_float * COUNT)(*range(rank, rank + COUNT))
    recv = (ctypes.c_float * COUNT)()
    assert hccl.HcclAllReduce(send, recv, ctypes.c_uint64(COUNT), FP32, SUM, comm, None) == 0
    assert list(recv) == [3 * i + 3 for i in range(COUNT)]

    # The runtime's names lead to the same state.
    stream = ctypes.c_void_p()
    assert ctypes.CDLL("libacl_rt.so").aclrtCreateStream(ctypes.byref(stream)) == 0
    assert hccl.HcclAllReduce(recv, recv, ctypes.c_uint64(COUNT), FP32, SUM, comm, stream) == 0
    assert ctypes.CDLL("libascendcl.so").aclrtSynchronizeStream(stream) == 0
    assert hccl.HcclCommDestroy(comm) == 0
    return recv[1]


with ThreadPoolExecutor(RANKS) as pool:
    print(*pool.map(run, range(RANKS)))
