"""Queues of work that progresses in the background."""

from __future__ import annotations

from anax import _native


class Stream:
    """An in-order queue of calls, for one communicator or several.

    A queued call's arrays belong to Anax until it is done. The stream keeps them alive until
    it or an event has reported that. Leaving a `with` block synchronises it.
    """

    __slots__ = ("_handle",)

    def __init__(self) -> None:
        self._handle = _native.Stream()

    def synchronize(self) -> None:
        """Waits for the work queued so far, and raises its first failure."""
        self._handle.synchronize()

    def query(self) -> bool:
        """Whether all queued work is done. Raises a failure without clearing it."""
        return self._handle.query()

    def record(self) -> Event:
        """Marks the point after the work queued so far."""
        return Event(self)

    def wait(self, event: Event) -> None:
        """Holds back the work queued from now on until `event` is reached."""
        event._handle.wait(self._handle)

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:  # after an exception, the peers may never answer
            self.synchronize()


class Event:
    """A point in a stream. Both methods raise a failure that came before that point."""

    __slots__ = ("_handle",)

    def __init__(self, stream: Stream) -> None:
        self._handle = _native.Event(stream._handle)

    def synchronize(self) -> None:
        """Waits until the point is reached."""
        self._handle.wait(None)

    def query(self) -> bool:
        """Whether the point is reached."""
        return self._handle.query()
