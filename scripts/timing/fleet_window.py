"""Prints how long the Machines view takes to show a Prometheus, and what another poll costs."""

import os
import sys
import time

from PySide6.QtCore import QEventLoop, QTimer

from rigproof.core.fast_start import prepare_process
from rigproof.fleet.saved_prometheus import save_prometheus
from rigproof.gui.application import open_window
from rigproof.gui.background import collect_garbage_if_due

_STARTING_MS = 4000


def until_shown(window, count):
    loop, monitor = QEventLoop(), window.overview.monitor
    waiting = monitor.changed.connect(lambda fleet: len(fleet.rows) == count and loop.quit())
    loop.exec()
    monitor.disconnect(waiting)
    window.repaint()
    collect_garbage_if_due()


def main(url, count):
    prepare_process()
    save_prometheus(url)
    _, window = open_window()
    # The window builds its other tabs as it starts, which `speed.py start` times.
    starting = QEventLoop()
    QTimer.singleShot(_STARTING_MS, starting.quit)
    starting.exec()
    began_s, began_cpu_s = time.perf_counter(), time.process_time()
    window.show_machines()
    until_shown(window, count)
    print(time.perf_counter() - began_s, time.process_time() - began_cpu_s)
    # Two whole rounds, with whatever the window does between them.
    began_s, began_cpu_s = time.perf_counter(), time.process_time()
    for _ in range(2):
        until_shown(window, count)
    print(100 * (time.process_time() - began_cpu_s) / (time.perf_counter() - began_s), flush=True)
    os._exit(0)


main(sys.argv[1], int(sys.argv[2]))
