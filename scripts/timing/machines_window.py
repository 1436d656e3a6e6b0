"""Prints the median milliseconds in which the Machines view takes 1,000 new rows and paints."""

import os
import random
import statistics
import time

from rigproof.fleet.overview.readings import overview_of
from rigproof.gui.application import open_window
from rigproof.gui.machines.table.fleet_model import LOAD
from tests.fleet.made_up import lab

app, window = open_window()
while not window.has_started or window.plan_tab.pages.count() < len(window.plan_tab.pages.titles):
    app.processEvents()
window.show_machines()
view, samples, took_ms = window.overview, lab(1000), []
# By load, so that every update moves the rows.
view.table.fleet.sort_by(LOAD)
for _ in range(9):
    shuffled = random.sample(list(samples.values()), len(samples))
    fleet = overview_of({}, dict(zip(samples, shuffled, strict=True)))
    began_s = time.thread_time()
    view.show_fleet(fleet)
    app.processEvents()
    app.processEvents()
    took_ms.append(1000 * (time.thread_time() - began_s))
print(statistics.median(took_ms), flush=True)
os._exit(0)
