import queue
import signal
import subprocess

import psutil
import pytest

from rigproof.cli.terminal.actions import ProcessActions
from rigproof.cli.terminal.controls import KeyControls
from rigproof.cli.terminal.keys import ends_midway, keys_in
from tests.cli.terminals import USUAL, crowd, lines, process, text, viewing, with_processes


class User:
    def __init__(self, state):
        self.state, self._posted = state, queue.SimpleQueue()
        self.actions = ProcessActions(state, self._posted.put)
        self.controls = KeyControls(state, self.actions)

    def __call__(self, *keys):
        for key in keys:
            self.controls.press([key], USUAL)
        return text(self.state)

    def after_the_work(self):
        self.actions.close()
        while not self._posted.empty():
            self._posted.get()()
        return text(self.state)

    @property
    def pids(self):
        return [row.process.pid for row in self.state.rows]

    @property
    def selected(self):
        return [int(line.split()[2]) for line in lines(self.state) if line.startswith(">")]


@pytest.fixture
def job():
    with subprocess.Popen(["sleep", "60"]) as job:
        job.listed = process(job.pid, started_unix_s=psutil.Process(job.pid).create_time())
        yield job
        job.kill()


def test_keys_are_named_and_unknown_sequences_dropped_whole():
    typed = "\x1b[A\x1bOB\x1b[6~q\x1b[1;5Q\x1bq\x00é\r\x1b"
    assert keys_in(typed) == ["Up", "Down", "PgDn", "q", "é", "Enter", "Esc"]
    assert list(map(ends_midway, ["\x1b", "a\x1b[5", "\x1b[A"])) == [True, True, False]


def test_sorting_puts_the_unknown_last_either_way():
    facts = [(1, None, 9), (2, 0, 1), (3, 70, 5)]
    user = User(viewing([process(p, load_percent=load, memory_gib=gib) for p, load, gib in facts]))
    assert user.pids == [1, 3, 2]
    assert ("Load▼" in user("s"), user.pids) == (True, [3, 2, 1])
    assert ("Load▲" in user("r"), user.pids) == (True, [2, 3, 1])
    assert "User▲" in user("S", "S")


def test_scrolling_keeps_the_selection_in_sight():
    user = User(viewing(crowd(50)))
    for key, pid in (("Down", 100), ("j", 101), ("PgDn", 109), ("End", 149), ("Down", 149)):
        user(key)
        assert user.selected == [pid]


def test_the_selection_follows_the_process_and_is_not_inherited():
    user = User(viewing(crowd(3)))
    user("Down", "r")
    assert (user.selected, user.pids) == ([100], [102, 101, 100])
    with_processes(user.state, [*crowd(3)[1:], process(100, started_unix_s=5)])
    assert user.selected == []
    assert "Select a process first" in user("e")


def test_a_search_narrows_the_list_and_its_letters_are_not_commands():
    user = User(viewing([process(1), process(2, user="Quentin"), process(3, slurm_job="77")]))
    user("/", "q", "u", "e", "Enter")
    assert (user.pids, user.controls.wants_to_quit) == ([2], False)
    assert "None of 3 processes matches" in user("/", "x")
    user("Esc", "/", "7", "7")
    assert user.pids == [3]


def test_a_long_command_can_be_read_to_its_end():
    user = User(viewing([process(1, command="python " + "--option " * 150 + "--last")]))
    assert "--last" not in user()
    assert "--last" in user(*["Right"] * 200)
    assert "--last" in user("Down", "Enter", "End")


def test_pages_scroll_and_q_leaves_them_before_it_quits():
    user = User(viewing())
    assert "GPU 7" not in user("g")
    assert "GPU 7" in user("End")
    assert "Ctrl+C always quits" in user("?")
    assert ("Gen4 x16" in user("q"), user.controls.wants_to_quit) == (True, False)
    user("q")
    assert user.controls.wants_to_quit


@pytest.mark.parametrize(("key", "sent"), [("e", signal.SIGTERM), ("K", signal.SIGKILL)])
def test_the_process_that_was_named_is_ended_whatever_the_list_does(job, key, sent):
    user = User(viewing([job.listed]))
    user("Down", key)
    with_processes(user.state, crowd(5))
    assert f"python ({job.pid}) of alice?" in user()
    user("y")
    assert f"was sent {sent.name}" in user.after_the_work()
    assert job.wait(20) == -sent


@pytest.mark.parametrize("typed", [[["e"], ["n"]], [["e"], ["Enter"]], [["e", "y"]]])
def test_only_a_y_that_follows_the_question_ends_it(job, typed):
    user = User(viewing([job.listed]))
    for keys in [["Down"], *typed]:
        user.controls.press(keys, USUAL)
    assert ("was sent" in user.after_the_work(), job.poll()) == (False, None)


def test_a_refusal_is_told_before_the_question_or_after_it(job):
    reused = User(viewing([job.listed.replace(started_unix_s=5)]))
    assert "another now has its number" in reused("Down", "e")
    user = User(viewing([job.listed]))
    user("Down", "e")
    job.kill(), job.wait()
    user("y")
    assert "has already ended" in user.after_the_work()


@pytest.mark.parametrize(("host", "facts"), [("lab", {}), ("", {"started_unix_s": None})])
def test_a_process_out_of_reach_gets_the_command_that_profiles_it(host, facts):
    user = User(viewing([process(4242, **facts)], host=host))
    assert ("rigproof profile --pid 4242" in user("Down", "p"), user.state.profile) == (True, None)


def test_a_profile_that_fails_says_why(job):
    user = User(viewing([job.listed]))
    job.kill(), job.wait()
    user("Down", "p")
    assert user.after_the_work().count(str(job.pid)) == 2
    assert user.state.profile.failure
