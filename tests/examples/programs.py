"""Runs the built programs as a user would."""

import os
import subprocess


def run(command):
    """Runs a command line with the built programs on its PATH and no settings of Anax."""
    environment = {name: text for name, text in os.environ.items() if not name.startswith("ANAX_")}
    environment["PATH"] = os.environ["ANAX_TEST_BIN"] + os.pathsep + os.environ["PATH"]
    return subprocess.run(
        command.split(), env=environment, capture_output=True, text=True, timeout=120, check=False
    )
