"""The service through a month, with a clock that leaps between samples. `service` measures it.

The reader's child, the alerts, the recorder, the metrics and the notifier are the real ones. After
each hour it prints how many blocks of memory Python holds.
"""

import sys
import threading
import time
from contextlib import ExitStack, closing
from itertools import islice

from rigproof.core.fast_start import prepare_process
from rigproof.core.storage.history_file import history_path
from rigproof.live import sampler
from rigproof.live.history.recorder import Recorder
from rigproof.live.outputs.metrics import MetricsServer
from rigproof.live.outputs.metrics_address import metrics_address
from rigproof.live.outputs.notifications import Notifier, notification_urls
from rigproof.live.sources.feed import GpuFeed, Timeouts
from rigproof.live.sources.request import FeedRequest

# About as fast as the child can read.
REAL_INTERVAL_S = 0.005


def main(port, url, step_s, hours):
    prepare_process()
    start_s = time.time() - 3600 * hours
    with ExitStack() as stack:
        recorder, feed, *outputs = (
            stack.enter_context(closing(each))
            for each in (
                Recorder(history_path(), ""),
                GpuFeed(FeedRequest(interval_s=REAL_INTERVAL_S), Timeouts()),
                MetricsServer(metrics_address(port)),
                Notifier(notification_urls([url])),
            )
        )
        readings = (
            reading.model_copy(update={"unix_time_s": start_s + step_s * number})
            for number, reading in enumerate(sampler._readings(feed, threading.Event()))
        )
        samples = sampler.judged(
            readings, recorder, lambda: None, lambda each: each.unix_time_s, outputs=outputs
        )
        for _ in range(hours):
            for _ in islice(samples, 3600 // step_s):
                pass
            print(sys.getallocatedblocks(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(int, sys.argv[3:]))
