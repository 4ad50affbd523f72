"""Becomes the `anax` command that came with the package."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the command and its ranks would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    command = os.path.join(os.path.dirname(__file__), "bin", "anax")
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
