"""Handles for calls that are under way."""

from __future__ import annotations

import atexit
import contextlib
import queue
import threading
import weakref
from datetime import timedelta

import torch
import torch.distributed as dist

from anax import _native
from anax._errors import Error, TimeoutError
from anax.torch._tensors import Staging
from anax.torch._uncompiled import uncompiled
from anax.torch._waiting import explain, poll, seconds

Result = list[torch.Tensor]


@uncompiled
class Finished(dist.Work):
    """A call that was complete when it returned."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self._result = result
        self._failure: Exception | None = None

    def wait(self, timeout: timedelta | None = None) -> bool:
        return True

    def synchronize(self) -> None:
        self.wait()

    def is_completed(self) -> bool:
        return True

    def is_success(self) -> bool:
        return self._failure is None

    def exception(self) -> Exception | None:
        return self._failure

    def result(self) -> Result:
        self.wait()
        return self._result

    def get_future(self) -> torch.futures.Future[Result]:
        future = torch.futures.Future()
        future.set_result(self._result)
        return future


@uncompiled
class Queued(Finished):
    """The calls that were queued on a stream before this was made."""

    def __init__(
        self,
        backlog: Backlog,
        stream: _native.Stream,
        staging: Staging,
        result: Result,
        timeout: float | None,
    ) -> None:
        super().__init__(result)
        self._timeout = timeout
        self._backlog = backlog
        self._event = _native.Event(stream)
        self._staging: Staging | None = staging  # None once it is settled
        self._lock = threading.Lock()
        self._future: torch.futures.Future[Result] | None = None

    def _is_reached(self) -> bool:
        try:
            return self._event.query()
        except Error:
            return True

    def _await_within(self, timeout: float) -> None:
        if not poll(self._is_reached, timeout):
            reason = f"a call was not complete within its timeout of {timeout:g} s"
            self._backlog.comm.abort(reason)
            with contextlib.suppress(Error):
                self._event.wait(None)  # until the library has let go of the tensors
            raise TimeoutError(reason)

    def settle(self, timeout: float | None = None) -> None:
        """Waits, and hands the results to the caller's tensors. A failure is kept for `wait`."""
        if self._staging is None:
            return
        failure: Exception | None = None
        try:
            if timeout := timeout or self._timeout:
                self._await_within(timeout)
            self._event.wait(None)
        except Error as error:
            failure = self._backlog.explain(error)
        with self._lock:
            if self._staging is None:
                return
            try:
                if failure is None:
                    self._staging.finish()
            except RuntimeError as error:
                failure = error
            self._failure, self._staging = failure, None
        self._backlog.forget(self)

    def wait(self, timeout: timedelta | None = None) -> bool:
        self.settle(seconds(timeout))
        if self._failure:
            raise self._failure
        return True

    def is_completed(self) -> bool:
        if self._is_reached():
            self.settle()
        return self._staging is None

    def get_future(self) -> torch.futures.Future[Result]:
        if self._future is None:
            promise = torch.futures.Future()
            # C++ takes set_exception for a value. It sees a failure only if a callback raises one.
            self._future = promise.then(torch.futures.Future.value)
            self._backlog.complete_later(self, promise)
        return self._future

    def complete(self, promise: torch.futures.Future[Result]) -> None:
        self.settle()
        if self._failure:
            promise.set_exception(self._failure)
        else:
            promise.set_result(self._result)


class Completer(threading.Thread):
    """Completes futures in the order in which they are given, and so runs their callbacks."""

    def __init__(self) -> None:
        super().__init__(name="anax-futures", daemon=True)
        self.jobs: queue.SimpleQueue[tuple[Queued, torch.futures.Future[Result]] | None]
        self.jobs = queue.SimpleQueue()
        _completers.add(self)
        self.start()

    def run(self) -> None:
        while job := self.jobs.get():
            job[0].complete(job[1])
            del job  # or its tensors would live until the next one

    def stop(self, patience: float | None = None) -> None:
        self.jobs.put(None)
        if self is not threading.current_thread():
            self.join(patience)


_completers: weakref.WeakSet[Completer] = weakref.WeakSet()


@atexit.register
def _stop_completers() -> None:
    """Python would kill a thread that is still inside PyTorch, and that aborts the process."""
    for completer in list(_completers):
        completer.stop(patience=1)


class Backlog:
    """A group's calls of one kind that nobody has waited for yet."""

    _FEWEST_TO_SWEEP = 16

    def __init__(self, comm: _native.Comm, global_ranks: list[int], *, in_order: bool) -> None:
        self.comm = comm
        self.works: dict[Queued, None] = {}  # an ordered set
        self._global_ranks = global_ranks
        self._in_order = in_order
        self._sweep_at = self._FEWEST_TO_SWEEP
        self._completer: Completer | None = None

    def explain(self, error: Error) -> Error:
        return explain(error, self._global_ranks)

    def add(
        self, stream: _native.Stream, staging: Staging, result: Result, timeout: float | None = None
    ) -> Queued:
        if len(self.works) >= self._sweep_at:
            self.sweep()
        work = Queued(self, stream, staging, result, timeout)
        self.works[work] = None
        return work

    def forget(self, work: Queued) -> None:
        self.works.pop(work, None)

    def sweep(self) -> None:
        for work in list(self.works):
            work.is_completed()
        self._sweep_at = max(self._FEWEST_TO_SWEEP, 2 * len(self.works))

    def drain(self) -> None:
        for work in list(self.works):
            work.settle()

    def complete_later(self, work: Queued, promise: torch.futures.Future[Result]) -> None:
        # A callback may wait for a future of its own, which its thread could then never complete.
        if threading.current_thread() is self._completer:
            work.complete(promise)
        elif self._in_order:
            self._completer = self._completer or Completer()
            self._completer.jobs.put((work, promise))
        else:
            completer = Completer()
            completer.jobs.put((work, promise))
            completer.jobs.put(None)

    def close(self) -> None:
        self.drain()
        if self._completer:
            self._completer.stop()
            self._completer = None
