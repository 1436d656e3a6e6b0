"""What the alerts would have seen at any one moment of a log."""

import math

from rigproof.live.alerts.alert_context import AlertContext, Past
from rigproof.live.alerts.rolling_window import RollingWindow
from rigproof.live.history.columns import HOST, JOB_CPU
from rigproof.live.logs.judging.log_series import LogSeries
from rigproof.machine.analysis.cards import Card


class LogContext(AlertContext):
    def __init__(self, log: LogSeries) -> None:
        super().__init__()
        self.power_budget, self._log, self._moment = log.power_budget, log, -1
        self._pasts = {gpu.facts.index: Past(0) for gpu in log.gpus}

    def go_to(self, moment: int) -> None:
        """As if `advance` had been given every sample up to this one."""
        if moment == self._moment:
            return
        log, sample = self._log, self._log.sample(moment)
        self.host, self.now_s = sample.host, sample.unix_time_s
        self.cards = [Card(gpu) for gpu in sample.gpus]
        self._fill(self.cpu_percent, HOST, "cpu_percent", moment)
        self._fill(self.disk_busy_percent, HOST, "disk_busy_percent", moment)
        for gpu in log.gpus:
            past = self._pasts[gpu.facts.index]
            self._fill(past.loads, gpu.place, "load_percent", moment)
            if (gpu.place, JOB_CPU) in log.logged:
                self._fill(past.job_loads, gpu.place, "load_percent", moment)
                self._fill(past.job_cpu_percent, gpu.place, JOB_CPU, moment)
            self._fill(past.replays, gpu.place, "replays", moment)
            self._fill(past.corrected, gpu.place, "corrected", moment)
            past.most_lanes = int(gpu.most_lanes[moment])
            past.new_uncorrected = int(gpu.new_uncorrected[moment])
            past.usual_clock_mhz = gpu.usual_clock_mhz.item(moment) or None
            past.memory_grew_at_s = gpu.memory_grew_at_s.item(moment)
        self._moment = moment

    def _fill(self, window: RollingWindow, place: int, reading: str, moment: int) -> None:
        log = self._log
        if (place, reading) not in log.logged:
            return
        first = int(log.times_s.searchsorted(self.now_s - window.length_s))
        if first <= self._moment < moment:
            first = self._moment + 1
        else:
            window.clear()
        moments = slice(first, moment + 1)
        read = log.host if place == HOST else log.gpus[place].reading
        points = zip(log.times_s[moments].tolist(), read(reading, moments).tolist(), strict=True)
        for time_s, value in points:
            if not math.isnan(value):
                window.add(time_s, value)
        window.add(self.now_s, None)
