"""The window on its Live tab, for the timings to measure: visible, hidden, a day, or a refresh."""

import random
import statistics
import sys
import time
from contextlib import closing

import psutil
from PySide6.QtWidgets import QApplication

from rigproof.core.storage.history_file import history_path
from rigproof.fleet.saved_hosts import saved_hosts
from rigproof.gui.application import open_window
from rigproof.gui.background import collect_garbage_if_due
from rigproof.live.history.recorder import Recorder
from rigproof.live.sampler import judged


def a_day_at_speed(window, tab):
    """Every sample is judged and stored, and one a minute is drawn."""
    while not (tab.watcher.sample and tab.watcher.sample.gpus):
        QApplication.processEvents()
    window.stop_jobs()
    first, sizes_mb = tab.watcher.sample, []
    start_s = time.time()
    readings = (first.model_copy(update={"unix_time_s": start_s + s}) for s in range(86_400))
    with closing(Recorder(history_path(), "simulated")) as recorder:
        samples = judged(readings, recorder, lambda: None, lambda sample: sample.unix_time_s)
        for second, sample in enumerate(samples):
            if second % 60:
                tab.watcher.history.add(sample)
                continue
            tab.watcher.add_sample(sample)
            QApplication.processEvents()
            collect_garbage_if_due()
            sizes_mb.append(psutil.Process().memory_info().rss / 1e6)
    print(max(sizes_mb[-60:]) - max(sizes_mb[60:120]))


def a_refresh(window, tab):
    """Prints the median milliseconds of the UI thread's time, painting included."""
    while not (tab.watcher.sample and tab.watcher.sample.processes and tab.charts.charts):
        QApplication.processEvents()
    window.stop_jobs()
    first, took_ms = tab.watcher.sample, []
    for second in range(1, 101):
        gpus = [gpu.replace(load_percent=random.randrange(100)) for gpu in first.gpus]
        processes = [each.replace(memory_gib=random.uniform(1, 3)) for each in first.processes]
        sample = first.replace(
            unix_time_s=first.unix_time_s + second, gpus=gpus, processes=processes
        )
        began_s = time.thread_time()
        tab.watcher.add_sample(sample)
        QApplication.processEvents()
        QApplication.processEvents()
        took_ms.append(1000 * (time.thread_time() - began_s))
    print(statistics.median(took_ms))


app, window = open_window()
tab = window.show_tab("Live")
if sys.argv[1] == "day":
    a_day_at_speed(window, tab)
elif sys.argv[1] == "refresh":
    a_refresh(window, tab)
else:
    window.setVisible(sys.argv[1] != "hidden")
    for host in saved_hosts():
        window.watchers.of(host)
    window.machines.listed.connect(lambda: window.machines.pick([*saved_hosts(), ""][0]))
    app.exec()
