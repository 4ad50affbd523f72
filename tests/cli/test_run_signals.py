"""anax run: signals reach the ranks, and however a job ends, no process of it is left."""

import fcntl
import os
import pty
import resource
import signal
import subprocess
import sys
import termios
from pathlib import Path

import harness

# Prints the keeper, the rank, a child, and an orphan in a session of its own.
FAMILY = """
sleep 300 >/dev/null 2>&1 & child=$!
orphan=$(setsid sh -c 'sleep 300 >/dev/null 2>&1 & echo $!')
echo $PPID $$ $child $orphan
"""

# Prints each signal that it gets, and ends after SIGTERM.
LISTENER = """
import os, signal
heard = {getattr(signal, "SIG" + name) for name in "HUP INT QUIT TERM USR1 USR2".split()}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
os.write(1, b"ready\\n")
number = 0
while number != signal.SIGTERM:
    number = signal.sigwait(heard)
    os.write(1, b"%d\\n" % number)
"""


def is_running(pid):
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return False
    return state != "Z"


def restore_signals():
    """A shell starts background jobs with some signals ignored."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def take_terminal():
    restore_signals()
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class CleanupTest(harness.CommandTest):
    def start_family(self, *flags, then="wait", **options):
        """Returns the launcher, the keeper's process id, and those of the whole job."""
        launcher = self.start("run", "-n", 2, *flags, "sh", "-c", FAMILY + then, **options)
        rows = [list(map(int, self.read_line(launcher.stdout).split()[-4:])) for _ in range(2)]
        return launcher, rows[0][0], {pid for row in rows for pid in row}

    def assert_all_end(self, pids):
        self.assertEqual(len(pids), 7)
        self.wait_until(lambda: not any(map(is_running, pids)), "the job's processes are gone")

    def test_success_leaves_nothing(self):
        launcher, _, pids = self.start_family(then="exit 0")
        self.assertEqual(launcher.wait(harness.PATIENCE), 0)
        self.assertEqual(list(filter(is_running, pids)), [])

    def test_failure_leaves_nothing(self):
        launcher, _, pids = self.start_family(
            "--grace", 0.1, then="[ $ANAX_RANK = 1 ] && wait; read -r _"
        )
        launcher.stdin.close()
        self.assertEqual(launcher.wait(harness.PATIENCE), 1)
        self.assertEqual(list(filter(is_running, pids)), [])

    def test_sigkill_of_the_launcher(self):
        for flags in ([], ["--tag"]):
            launcher, _, pids = self.start_family(*flags)
            self.assertTrue(all(map(is_running, pids)))
            launcher.kill()
            self.assert_all_end(pids)

    def test_sigkill_of_the_launchers_process_group(self):
        launcher, _, pids = self.start_family(start_new_session=True)
        os.killpg(launcher.pid, signal.SIGKILL)
        self.assert_all_end(pids)

    def test_sigkill_of_the_keeper(self):
        launcher, keeper, pids = self.start_family()
        os.kill(keeper, signal.SIGKILL)
        self.assertEqual(launcher.wait(harness.PATIENCE), 1)
        self.assertEqual(list(filter(is_running, pids)), [])

    def test_unread_output_does_not_delay_the_end(self):
        then = "[ $ANAX_RANK = 0 ] || wait; read -r _; timeout 0.5 yes; exit 1"
        launcher, _, pids = self.start_family("--tag", "--grace", 0, then=then)
        launcher.stdin.close()
        self.assert_all_end(pids)
        launcher.terminate()
        self.assertEqual(launcher.wait(harness.PATIENCE), -signal.SIGTERM)


class SignalTest(harness.CommandTest):
    def start_listeners(self, **options):
        options.setdefault("preexec_fn", restore_signals)
        command = ["run", "-n", 2, "--grace", 1000, sys.executable, "-c", LISTENER]
        launcher = self.start(*command, **options)
        self.assert_both_say(launcher, "ready")
        return launcher

    def assert_both_say(self, launcher, text):
        self.assertEqual([self.read_line(launcher.stdout) for _ in range(2)], [text] * 2)

    def assert_forwarded(self, launcher, number):
        launcher.send_signal(number)
        self.assert_both_say(launcher, str(int(number)))

    def open_terminal(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        return ends

    def test_signals_are_forwarded(self):
        launcher = self.start_listeners()
        for name in ("SIGUSR1", "SIGUSR2", "SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"):
            self.assert_forwarded(launcher, signal.Signals[name])
        self.assertEqual(launcher.wait(harness.PATIENCE), 0)

    def test_ignored_signal_stays_ignored(self):
        launcher = self.start_listeners(
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
        )
        launcher.send_signal(signal.SIGHUP)
        self.assert_forwarded(launcher, signal.SIGTERM)

    def test_launcher_ends_by_the_signal_that_ended_the_job(self):
        for script in ("echo ready; exec sleep 300", "trap '' TERM; echo ready; sleep 300"):
            launcher = self.start("run", "-n", 2, "--grace", 0.2, "sh", "-c", script)
            self.assert_both_say(launcher, "ready")
            launcher.terminate()
            self.assertEqual(launcher.wait(harness.PATIENCE), -signal.SIGTERM)

    def test_a_stopped_process_of_the_same_script_is_left_alone(self):
        script = """
        sleep 300 & kill -STOP $!
        until grep -q stopped /proc/$!/status; do sleep 0.01; done
        "$0" run -n 1 true; sleep 0.05
        grep -c stopped /proc/$!/status; kill -KILL $!
        """
        shell = ["sh", "-c", script, harness.ANAX]
        result = subprocess.run(shell, start_new_session=True, capture_output=True, check=False)
        self.assertEqual(result.stdout, b"1\n")

    def test_ctrl_c_reaches_each_rank_once(self):
        keyboard, terminal = self.open_terminal()
        launcher = self.start_listeners(stdin=terminal, preexec_fn=take_terminal)
        # Held back, the launcher cannot send a copy in time to merge with the original.
        launcher.send_signal(signal.SIGSTOP)
        os.write(keyboard, b"\x03")
        self.assert_both_say(launcher, str(int(signal.SIGINT)))
        launcher.send_signal(signal.SIGCONT)
        self.assert_forwarded(launcher, signal.SIGTERM)

    def test_rank_0_can_read_the_terminal(self):
        keyboard, terminal = self.open_terminal()
        launcher = self.start(
            "run", "-n", 2, "head", "-n1", stdin=terminal, preexec_fn=take_terminal
        )
        os.write(keyboard, b"typed\n")
        self.assertEqual(self.read_line(launcher.stdout), "typed")
        self.assertEqual(launcher.wait(harness.PATIENCE), 0)


if __name__ == "__main__":
    harness.main()
