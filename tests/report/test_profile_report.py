from xml.etree import ElementTree

import pytest

from rigproof.profile.comparison import ProfileComparison
from rigproof.profile.result import JobProfile, Shares, TimeSlice
from rigproof.report.document import as_html, as_markdown
from rigproof.report.drawings.palette import DARK
from rigproof.report.drawings.profile import draw_timeline
from rigproof.report.profile import (
    profile_comparison_document,
    profile_document,
    without_arguments,
)
from tests.report.profiles import CURED, SECRET, STALLED


def tables_of(document):
    return {table.title: table.rows for table in document.tables}


def words_in(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter() if each.text]


def test_a_report_leads_with_the_verdict_and_has_shares_lines_and_resources():
    document = profile_document(STALLED)
    tables, (bar, timeline) = tables_of(document), document.drawings
    assert (document.verdict, document.severity) == (STALLED.headline, "warning")
    assert "20 seconds, after 6 seconds of start-up. A step takes 250 ms." in document.summary
    assert list(tables) == ["Where the time goes", "Your code", "GPUs", "Processes"]
    assert tables["Where the time goes"][0][:2] == ("Waiting for data", "60%")
    assert tables["Your code"][0][:3] == ("60%", "train.py:41", "for images, labels in loader:")
    assert {"Waiting for data", "60%"} <= set(words_in(bar))
    assert {"GPU load", "start-up"} <= set(words_in(timeline))


def test_workers_share_a_row_and_what_was_not_read_is_not_zero():
    rows = tables_of(profile_document(CURED))["Processes"]
    assert rows[1] == ("8 loader workers, each", "60%", "0.5 GiB", "–", "–")


def test_ranks_are_shown_side_by_side():
    ranks = [
        {"pid": 10 + n, "name": "python", "role": "rank", "rank": n, "shares": shares}
        for n, shares in enumerate([Shares(compute=1), Shares(compute=0.4, communication=0.6)])
    ]
    rows = tables_of(profile_document(STALLED.replace(processes=ranks)))["Ranks"]
    assert rows == [("Rank 0: python (10)", "100%", "0%"), ("Rank 1: python (11)", "40%", "60%")]


def test_an_unknown_program_gets_its_lines_and_resources_but_no_shares():
    document = profile_document(STALLED.replace(is_recognised=False))
    assert list(tables_of(document)) == ["The hottest lines", "GPUs", "Processes"]
    assert "Waiting for data" not in as_html(document)


def test_a_job_that_ended_at_once_has_only_its_verdict():
    document = profile_document(JobProfile(headline="It ended", exit_status=-9))
    assert (document.tables, document.drawings) == ([], [])
    assert document.summary.endswith("The job was ended by signal 9.")


@pytest.mark.parametrize("written", [as_html, as_markdown])
def test_arguments_and_folders_are_left_out_unless_asked_for(written):
    for document in (profile_document(STALLED), profile_comparison_document(STALLED, CURED)):
        assert SECRET not in written(document)
        assert "/home/ada" not in written(document)
    assert SECRET in written(profile_document(STALLED, with_arguments=True))


@pytest.mark.parametrize(
    "command", [("python", "-c", SECRET), (f"python train.py --login {SECRET}",)]
)
def test_a_command_is_cut_down_to_its_names(command):
    assert without_arguments(STALLED.replace(command=command)).command == ("python", "train.py")


def test_source_code_stays_text():
    line = STALLED.lines[0].replace(source="print('<script>|*')")
    document = profile_document(STALLED.replace(lines=[line]))
    assert "<script>" not in as_html(document)
    assert r"\<script\>\|\*" in as_markdown(document)


def test_a_long_timeline_stays_a_small_drawing():
    slices = [TimeSlice(start_s=n / 2, seconds=0.5, shares=STALLED.shares) for n in range(1200)]
    svg = draw_timeline(STALLED.replace(timeline=slices), DARK)
    assert (svg.count("<rect"), words_in(svg)[-1]) == (120 * 5, "600 s")


def test_before_and_after_says_what_was_gained_and_cured():
    document = profile_comparison_document(STALLED, CURED)
    tables = tables_of(document)
    assert (document.verdict, document.severity) == ("A step is 2.3 times as fast", None)
    assert ("Waiting for data", "60%", "3%", "-57 points") in tables["Before and after"]
    assert tables["1 problem no longer seen"][0][0] == "The loader has no workers"


@pytest.mark.parametrize(
    ("later", "severity", "verdict"),
    [
        (STALLED.replace(step_ms=262), "note", "A step takes about as long as before"),
        (STALLED.replace(step_ms=400), "warning", "A step takes 60% longer"),
        (CURED.replace(step_ms=None, gpus=[]), "note", "Waiting for data fell from 60% to 3%"),
        (STALLED.replace(step_ms=None), "note", "Nothing that was measured has changed much"),
        (CURED.replace(program="other.py"), "note", "These profiles are of different programs"),
        (JobProfile(program="train.py"), "unknown", "These profiles have no figure in common"),
    ],
)
def test_only_the_step_time_of_one_job_shows_a_gain_or_a_regression(later, severity, verdict):
    compared = ProfileComparison(STALLED, later)
    assert compared.verdict == (severity, verdict)
    assert ("job.regression" in {each.id for each in compared.findings}) == (severity == "warning")


def test_a_job_that_crashed_has_cured_nothing():
    assert ProfileComparison(STALLED, JobProfile(program="train.py", exit_status=1)).cured == []
