"""Profiles are kept beside benchmark runs, and `rigproof runs` shows and compares them."""

import shutil

import pytest

from rigproof.bench import history as bench_history
from rigproof.core.errors import InputError
from rigproof.core.storage.checksums import checksum
from rigproof.core.storage.history_file import history_at, history_path, transaction
from rigproof.profile import history
from tests.damage import run, swap
from tests.helpers import SAMPLES
from tests.report.profiles import CURED, SECRET, STALLED


@pytest.fixture
def kept():
    """A history of the first release, with its run 1, and then profiles 2 and 3."""
    shutil.copy(SAMPLES / "stored" / "0.1.0" / "history.sqlite", history_path())
    assert [history.save(each.replace(id=None)) for each in (STALLED, CURED)] == [2, 3]


def test_a_profile_comes_back_whole_and_replaces_its_earlier_self(kept):
    assert history.load(2) == STALLED.replace(id=2)
    assert history.save(history.load(2).replace(exit_status=3)) == 2
    assert history.load(2).exit_status == 3
    assert [(each.id, each.program) for each in history.entries()] == [
        (3, "train.py"),
        (2, "train.py"),
    ]


def test_runs_and_profiles_share_one_numbering(kept):
    assert bench_history.save(bench_history.load(1).replace(id=None)) == 4
    assert history.save(STALLED.replace(id=None)) == 5
    assert [each.id for each in bench_history.entries()] == [4, 1]
    with pytest.raises(InputError, match="no profile 4"):
        history.load(4)


@pytest.mark.parametrize(
    ("damage", "left"),
    [
        (swap(b'"step_ms":250', b'"step_ms":950'), [3]),
        (run("UPDATE profiles SET id = 9 WHERE id = 3"), [2]),
        (run("DROP TABLE runs"), [3, 2]),
        (run("ALTER TABLE profiles RENAME COLUMN headline TO headlime"), [3, 2]),
    ],
)
def test_damage_costs_only_the_profile_that_it_hit(kept, damage, left):
    damage(history_path())
    told = []
    assert [each.id for each in history.entries(told.append)] == left
    assert f"{len(left)} profile" in told[0].message


def test_a_newer_releases_profile_is_listed_and_left_alone(kept):
    row = (7, "a.py", 1.0, "Fine", '{"novelty": 1}')
    with history_at(history_path()) as database, transaction(database) as sql:
        sql.execute("INSERT INTO profiles VALUES (?, ?, ?, ?, ?, ?)", [*row, checksum(*row)])
    with pytest.raises(InputError, match="newer Rigproof"):
        history.load(7)
    assert history.entries()[0].headline == "Fine"


def test_runs_lists_profiles_without_changing_what_scripts_read(kept, rigproof):
    listed = rigproof.json("runs")
    assert [[each["id"] for each in listed[key]] for key in ("runs", "profiles")] == [[1], [3, 2]]
    lines = rigproof("runs").stdout.splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == ["Profile 2 of train.py", "Run 1"]


def test_runs_shows_and_exports_a_profile_with_its_arguments_only_if_asked(
    kept, rigproof, tmp_path
):
    shown = rigproof.json("runs", 2, "--report", tmp_path / "a.md")
    assert (shown["shares"]["data"], shown["command"]) == (0.6, ["python", "train.py"])
    assert SECRET not in (tmp_path / "a.md").read_text()
    assert SECRET in rigproof("runs", 2, "--arguments").stdout


def test_runs_compares_two_profiles_but_not_one_with_a_run(kept, rigproof):
    compared = rigproof.json("runs", 2, 3)
    assert compared["verdict"] == "A step is 2.3 times as fast"
    assert compared["changes"][0] == {"measure": "step", "unit": "ms", "before": 250, "after": 108}
    assert "1 is a benchmark run and 2 is a profile" in rigproof.refusal("runs", 2, 1)
