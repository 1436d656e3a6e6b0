"""Four things that a new user comes to do, from the first click to the answer."""

import pytest
from PySide6.QtWidgets import QApplication, QPushButton

from rigproof.gui.bench.export_dialog import ExportDialog
from rigproof.gui.widgets.paste_dialog import PasteDialog
from rigproof.tune import elevating
from tests.gui.looking import choose, texts

pytestmark = pytest.mark.end_to_end
FORUM_POST = """Hi all, first build. Will this work?

GPU: 2x RTX 3090 blower
CPU: AMD Ryzen 9 5950X
Motherboard: ASRock X570 Taichi
Memory: 64 GB (2 x 32 GB) DDR4-3200
Power supply: Corsair RM750x 750 W

Thanks in advance!
"""
PLAN = '[[parts]]\nname = "RTX 3090"\ncount = 4\n'


def test_from_4000_dollars_to_a_build_for_a_70b_model(no_driver, user, tab):
    user.clicks("Describe my work")
    user.does(choose, tab.pages["Workload"].form.preset, "Local chat with a 70B model")
    user.clicks("Next: budget")
    user.types("4000\r", tab.pages["Budget and site"].budget)
    user.clicks("Next: suggested")
    user.clicks("Use this build")
    build = tab.session.review.build
    assert (build.estimate.fits, tab.summary.fit.value.text()) == (True, "Fits")
    assert tab.session.review.severity != "error"


def test_a_forum_list_is_mended_by_clicking_and_copied_back(user, tab):
    def errors():
        return [c for c in tab.pages["Review"].findings.cards if c.finding.severity == "error"]

    user.clicks("Paste a parts list")
    user.sees(PasteDialog).text.setPlainText(FORUM_POST)
    user.clicks("Review", user.sees(PasteDialog))
    for _ in user.waits_for(errors):
        if errors():
            user.does(errors()[0].findChild(QPushButton).click)
    assert errors() == []
    user.chooses("Copy the review as &Markdown")
    assert "RTX 3090" in QApplication.clipboard().text()
    assert "**Error:**" not in QApplication.clipboard().text()


def test_the_card_on_a_bad_riser_is_found_and_reported(scenario, user, tmp_path):
    scenario.set_gpu_count(4)
    scenario.set("gpus", backed_mib=140, peer_gb_s=None)
    scenario.set("gpu2", pcie_lanes=1, h2d_gb_s=1.6, d2h_gb_s=1.6, replays_per_s=900)
    (plan := tmp_path / "plan.toml").write_text(PLAN)
    user.will_choose(plan)
    user.clicks("Open")
    user.waits_for(lambda: user.window.plan_tab.session.plan.lines)
    check = user.does(user.window.show_tab, "Check")
    user.clicks("Check this machine")
    assert "GPU 2 (RTX 3090 at 0000:0c:00.0)" in user.waits_for(
        lambda: check.diagnosis and texts(check)
    )

    bench = user.does(user.window.show_tab, "Benchmark")
    bench.setup.defaults = bench.setup.defaults.replace(copy_mib=16, pass_s=0.2)
    for field, number in {"burn_minutes": 0.03, "batch": 2, "workers": 0}.items():
        bench.setup.numbers[field].set_number(number)
    user.will_answer("Yes")
    user.clicks("Acceptance")
    user.waits_for(lambda: bench.verdict.headline.text().startswith("Not accepted"), seconds=200)
    [slow] = [each for each in bench.run.findings if each.id == "bench.slow-transfer"]
    assert (slow.subjects, "riser" in slow.fix) == (("0000:0c:00.0",), True)
    user.will_choose(report := tmp_path / "acceptance.html")
    user.clicks("Export the report")
    user.sees(ExportDialog).format.set_value(".html")
    user.clicks("Save")
    user.waits_for(report.exists)
    assert "running on 1 of its 8 lanes" in report.read_text(encoding="utf-8")


def test_an_overheating_card_is_explained_and_cooled(scenario, user, monkeypatch):
    monkeypatch.setattr(elevating, "is_root", lambda: True)
    live = user.does(user.window.show_tab, "Live")
    user.waits_for(lambda: "healthy" in live.verdict.headline.text())
    scenario.set("gpu0", demand_w=350, fan_percent=55, performance_state=2, pcie_gen=4)
    user.waits_for(lambda: "fans are at 55%, so they have speed to spare" in texts(live))
    user.clicks("Tune")
    user.waits_for(user.window.tune_dialog.apply_button.isEnabled)
    user.will_answer("Yes")
    user.clicks("Apply")
    user.waits_for(lambda: live.cards.cards[0].gpu.temperature_c < 80)
    user.clicks("Stop")
    user.waits_for(lambda: scenario.written(0, "fan0")[-1] == -1)
