"""An exception for each status of the library. Its text is the library's message."""

import builtins


class Error(RuntimeError):
    """Any failure that Anax reports."""


class ArgumentError(Error, ValueError):
    """A bad argument, setting or file. The call has changed nothing."""


class MismatchError(Error):
    """Ranks disagree about a call. The communicator has failed."""


class TimeoutError(Error, builtins.TimeoutError):
    """A wait passed its deadline. The communicator has failed."""


class PeerError(Error):
    """Another rank died, or left too early. The communicator has failed."""


class AbortedError(Error):
    """A rank gave up on the communicator."""


class OutOfMemoryError(Error, MemoryError):
    """There is no memory or address space left."""


class OperatingSystemError(Error):
    """The operating system refused something other than memory."""


class UnsupportedError(Error):
    """This build or this machine cannot do it."""


class StateError(Error):
    """Not allowed here or now, such as a call on a closed communicator or in a forked child."""


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: MismatchError,
    3: TimeoutError,
    4: PeerError,
    5: AbortedError,
    6: OutOfMemoryError,
    7: OperatingSystemError,
    8: UnsupportedError,
    9: StateError,
}

for _class in (Error, *BY_STATUS.values()):
    _class.__module__ = "anax"  # tracebacks show the public name
