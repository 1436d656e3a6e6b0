import time
from contextlib import closing

import pytest
from PySide6.QtGui import QGuiApplication

from rigproof.core.findings import Finding
from rigproof.core.storage.history_file import history_path
from rigproof.gui.live.jobs.episodes import alert_episodes, whose_job
from rigproof.gui.live.jobs.unread import unread_alerts
from rigproof.gui.live.notification_settings import NotificationSettings
from rigproof.gui.live.record_from_boot import RecordFromBoot
from rigproof.gui.live.watcher import Watcher
from rigproof.live.history.recorder import Recorder
from rigproof.live.history.sources import MachineHistory, copy_name
from rigproof.live.jobs.usage import PastJob
from rigproof.live.sample import Event
from rigproof.live.sampler import watch
from rigproof.live.sources.remembered_cards import CardFile
from tests.gui.live_views import column_of
from tests.gui.looking import texts
from tests.gui.night import record_a_night
from tests.live.samples import sample
from tests.live.webhook import Webhook

ANAS_JOB = "python train.py (ana, Slurm job 8812, process 4100)"


@pytest.fixture
def xid_at_s(tmp_path, monkeypatch):
    """Of a night that the service has recorded."""
    (service := tmp_path / "service").mkdir()
    monkeypatch.setenv("RIGPROOF_SERVICE_HOME", str(service))
    return record_a_night(service / history_path().name)


def test_in_the_morning_it_opens_on_what_happened_and_to_whose_job(
    no_driver, xid_at_s, user, tmp_path
):
    user.waits_for(lambda: f"It happened to {ANAS_JOB}." in texts(user.window))
    live = user.window.live_tab
    assert live.missed.headline.text().endswith("GPU 0 reported Xid 79, and 2 more alerts")

    user.clicks("See what happened")
    history = live.history
    user.waits_for(lambda: history.jobs.table.rows)
    alerts = history.alerts.table
    titles, jobs = column_of(alerts, "Alert"), column_of(alerts, "Whose job")
    assert jobs[titles.index("GPU 0 reported Xid 79")] == ANAS_JOB
    assert column_of(alerts, "Lasted")[titles.index("GPU 0 is thermal throttling")] == "39 min"
    assert "fell off the bus" in history.alerts.story.text()
    assert column_of(history.users.table, "User") == ["bo", "cy", "ana"]
    hours = map(float, column_of(history.users.table, "GPU-hours"))
    assert list(hours) == pytest.approx([16, 8, 5], abs=0.11)
    assert float(column_of(history.users.table, "kWh")[2]) == pytest.approx(5 * 0.345, abs=0.03)
    assert column_of(history.idle.table, "User") == ["cy"]
    assert column_of(history.jobs.table, "Xid") == ["–", "–", "31, 79"]
    assert history.summary.text().startswith("Only 8 hours recorded")

    user.will_choose(report := tmp_path / "night.html")
    user.clicks("Export")
    user.waits_for(report.exists)
    assert ("Xid 79" in report.read_text(), "SECRET" in report.read_text()) == (True, False)

    alerts.activated.emit(alerts.model().index(titles.index("GPU 0 reported Xid 79"), 0))
    start_s, end_s = live.time_view.span.bounds(0)
    assert (start_s < xid_at_s < end_s, live.charts.isVisible()) == (True, True)
    assert not live.missed.isVisible()

    user.clicks("1 day")
    user.will_choose(sheet := tmp_path / "night.csv")
    user.clicks("Export")
    user.waits_for(sheet.exists)
    rows = sheet.read_text()
    assert ("thermal throttling" in rows, "SECRET" in rows) == (True, False)


def test_another_machine_shows_what_it_recorded_itself(no_driver, user, monkeypatch):
    def fetch(history, since_s, cancel=None):
        if not history.events():
            record_a_night(history.path, copy_name(history.host))

    monkeypatch.setattr(MachineHistory, "fetch", fetch)
    monkeypatch.setattr(Watcher, "start", lambda _: None)
    live = user.window.show_tab("Live")
    user.window.machines.current = "attic"
    user.window.machines.picked.emit()
    outage = Finding(id="host.unreachable", severity="error", message="No answer.")
    live.watcher.add_sample(sample(time.time(), gpus=0).replace(outage=outage))
    live.watcher.add_sample(sample(time.time(), gpus=4))
    user.waits_for(lambda: live.side.timeline.count())
    live.watcher.add_sample(sample(time.time(), gpus=4))
    user.waits_for(lambda: ANAS_JOB in live.missed.detail.text())
    user.clicks("Dismiss")
    assert unread_alerts("attic", live.watcher.events) == []
    assert unread_alerts("cellar", live.watcher.events) != []


def test_an_alert_is_laid_only_on_the_jobs_that_were_there():
    def event(time_s, alert, *subjects):
        finding = Finding(id=alert, severity="warning", message="So.", subjects=subjects)
        return Event(unix_time_s=time_s, finding=finding)

    jobs = [
        PastJob(pid=1, name="early", gpus=[0], start_s=0, end_s=100),
        PastJob(pid=2, name="beside", gpus=[1], start_s=0, end_s=980),
        PastJob(pid=3, name="there", gpus=[0], start_s=400, end_s=600),
    ]
    events = [
        event(500, "throttle.heat", "0000:0a:00.0"),
        event(500, "host.swapping"),
        event(500, "errors.xid", "0000:0a:00.0"),
        event(1000, "host.went-down"),
    ]
    assert [whose_job(each, jobs, sample(0).gpus) for each in alert_episodes(events)] == [
        *("there (process 3)", "", "", "beside (process 2)")
    ]


def test_an_alert_that_still_holds_is_not_called_missed():
    finding = Finding(id="link.narrow", severity="warning", message="So.", subjects=["GPU 0"])
    events = [Event(unix_time_s=time.time() - ago_s, finding=finding) for ago_s in (9000, 50)]
    assert unread_alerts("", events, present=[finding]) == []
    assert len(unread_alerts("", events)) == 2


def test_a_missing_card_is_an_alert_until_the_change_is_accepted(scenario, request):
    scenario.set_gpu_count(3)
    recorder = Recorder(history_path(), "")
    with closing(recorder), closing(watch(0.1, recorder=recorder)) as samples:
        next(each for each in samples if len(each.gpus) == 3 and CardFile("").read())
    scenario.set_gpu_count(2)
    user = request.getfixturevalue("user")
    live = user.window.show_tab("Live")
    user.clicks("Accept the change")
    user.waits_for(lambda: live.verdict.headline.text() == "Both GPUs are healthy")


def test_a_receiver_that_is_added_gets_alerts_without_a_restart(scenario, user):
    with closing(Webhook()) as webhook:
        user.chooses("&Notifications…")
        page = user.sees(NotificationSettings)
        user.waits_for(page.add_button.isEnabled)
        page.url.setText(webhook.url)
        user.clicks("Add", within=page)
        user.waits_for(lambda: page.urls and user.window.live_tab.cards.cards)
        scenario.set("gpu1", xid="79")
        user.waits_for(lambda: "GPU 1 reported Xid 79" in texts(user.window))
        assert user.window.close()
        assert "Xid 79" in str(user.waits_for(lambda: webhook.messages))


def test_the_menu_leads_to_the_service(no_driver, user):
    user.chooses("&Record from boot…")
    user.clicks("Copy", within=user.sees(RecordFromBoot))
    assert QGuiApplication.clipboard().text().endswith("sudo systemctl enable --now rigproof-watch")
