"""The real command, in a pty."""

import os
import pty
import select
import shlex
import signal
import subprocess
import sys
import termios
from contextlib import ExitStack

import psutil
import pytest

from tests.cli.terminals import emulated
from tests.helpers import still_running, wait_for

ENTER, LEAVE = "\x1b[?1049h", "\x1b[?25h\x1b[?1049l"
FAULTY = """
import rigproof.cli.terminal.controls as controls, rigproof.main
controls.KeyControls.press = lambda *_: 1 / 0
rigproof.main.main()
"""


class Session:
    def __init__(self, command, environment):
        self._ours, self._theirs = pty.openpty()
        termios.tcsetwinsize(self._ours, (24, 80))
        self._modes, self._received = termios.tcgetattr(self._theirs), b""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._theirs)
        usual = os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        # The kernel does not stop a process whose group is orphaned, as the suite's may be.
        self.process = subprocess.Popen(
            command, env=usual | environment, process_group=0, **streams
        )

    def close(self):
        self.process.kill(), self.process.wait()
        os.close(self._ours), os.close(self._theirs)

    @property
    def sent(self):
        while select.select([self._ours], [], [], 0)[0]:
            self._received += os.read(self._ours, 2**16)
        return self._received.decode(errors="replace")

    @property
    def is_restored(self):
        is_left = self.sent.count(ENTER) == self.sent.count(LEAVE) > 0
        return is_left and termios.tcgetattr(self._theirs) == self._modes

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def shows(self, words, after=""):
        self.type(after)
        return wait_for(lambda: words in "\n".join(emulated(self.sent)), 40)

    def resize(self, columns, rows):
        termios.tcsetwinsize(self._ours, (rows, columns))
        self.process.send_signal(signal.SIGWINCH)

    def status(self, after=""):
        self.type(after)
        wait_for(lambda: self.sent and self.process.poll() is not None)
        return self.process.returncode


@pytest.fixture
def watch(rigproof, scenario):
    with ExitStack() as stack:

        def start(*options, program=rigproof.program, **environment):
            session = Session([*program, "watch", *map(str, options)], environment)
            stack.callback(session.close)
            return session

        yield start


def test_a_job_is_profiled_and_ended_while_the_watch_goes_on(watch, scenario):
    code = "import time\nwhile True: time.sleep(0.01)"
    with subprocess.Popen([sys.executable, "-c", code]) as job, ExitStack() as stack:
        stack.callback(job.kill)
        scenario.set("gpu0", processes=f"{job.pid}:2048")
        session = watch("--interval", 0.2)
        session.shows("import time")
        session.shows(f"({job.pid})", after="\x1b[Bp")
        session.shows("sampling")
        scenario.set("gpu1", state="lost")
        session.shows("✗ GPU 1")
        session.shows("Profile 1 of", after="\r")
        session.shows("y end it", after="qe")
        session.shows("was sent SIGTERM", after="y")
        assert job.wait(20) == -signal.SIGTERM
    assert (session.status(after="q"), session.is_restored) == (1, True)


def test_keys_and_resizing_need_no_sample(watch, scenario):
    scenario.set("driver", state="hang")
    session = watch("--interval", 600)
    session.shows("Ctrl+C always quits", after="?")
    session.resize(200, 50)
    session.shows("←→ commands", after="\x1b")
    assert len(emulated(session.sent)) == 50
    children = wait_for(psutil.Process(session.process.pid).children)
    session.status(after="q")
    assert session.is_restored
    wait_for(lambda: not still_running(children))


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 143)])
def test_the_terminal_is_given_back_for_ctrl_z_and_at_the_end(watch, ending, status):
    session = watch()
    session.shows("Both GPUs are healthy")
    session.process.send_signal(signal.SIGTSTP)
    wait_for(lambda: psutil.Process(session.process.pid).status() == psutil.STATUS_STOPPED)
    assert session.is_restored
    session.process.send_signal(signal.SIGCONT)
    wait_for(lambda: "healthy" in session.sent.split(LEAVE)[1])
    assert not session.is_restored
    session.process.send_signal(ending)
    assert (session.status(), session.is_restored) == (status, True)


def test_it_comes_back_from_the_background_of_a_shell(watch, rigproof):
    shell = "import os, sys; os.login_tty(0); os.execvp('bash', ['bash', '--norc', '-s'])"
    session = watch(program=["setsid", "--wait", sys.executable, "-c", shell], HISTFILE=os.devnull)
    session.shows("healthy", after=f"{shlex.join(rigproof.program)} watch --interval 0.2\n")
    session.shows("Stopped", after="\x1a")
    session.shows("Running", after="bg; sleep 0.3; jobs\n")
    session.type("fg\n")
    wait_for(lambda: session.sent.count(ENTER) == 2)
    session.type("\x03")
    wait_for(lambda: session.sent.count(LEAVE) == 2)
    assert session.status(after="exit\n") == 0


def test_an_error_of_its_own_is_told_on_the_restored_terminal(watch):
    session = watch(program=[sys.executable, "-c", FAULTY])
    session.shows("q quit")
    assert (session.status(after="s"), session.is_restored) == (70, True)
    assert "ZeroDivisionError" in session.sent.split(LEAVE)[1]


def test_with_a_count_the_last_frame_stays_and_in_the_c_locale_it_is_ascii(watch):
    session = watch("--count", 2, "--interval", 0.05, LC_ALL="C")
    assert (session.status(), session.is_restored, session.sent.isascii()) == (0, True, True)
    kept = session.sent.split(LEAVE)[1]
    assert ("Both GPUs are healthy" in kept, "quit" in kept) == (True, False)


def test_a_dumb_terminal_gets_plain_lines(watch):
    session = watch("--count", 2, "--interval", 0.05, TERM="dumb")
    assert (session.status(), session.sent.count("healthy"), "\x1b" in session.sent) == (
        0,
        2,
        False,
    )
