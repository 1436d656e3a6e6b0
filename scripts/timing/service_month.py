"""`rigproof watch`, with a clock that leaps between samples. `service` runs and measures it.

Only the time is made up, and the rate limits of notifications stay on the real clock. After each
hour it prints to standard error how many blocks of memory Python holds.
"""

import queue
import sys
import time
from functools import partial

from rigproof.core.fast_start import prepare_process

REAL_INTERVAL_S = 0.005


def main(step_s, hours, options):
    prepare_process()
    from rigproof.cli.application import run_command
    from rigproof.live import sampler
    from rigproof.live.history import recorder

    judged, feed, start_s = sampler.judged, sampler.GpuFeed, time.time() - 3600 * hours

    def unpaced_feed(request, timeouts):
        """The reader's child waits for us and not for the clock, so that no reports pile up."""
        unbounded, queue.SimpleQueue = queue.SimpleQueue, partial(queue.Queue, 1)
        try:
            return feed(request.replace(interval_s=REAL_INTERVAL_S), timeouts)
        finally:
            queue.SimpleQueue = unbounded

    def leaping(readings):
        for passed_s, reading in zip(range(0, 3600 * hours, step_s), readings, strict=False):
            if passed_s % 3600 < step_s:
                print(sys.getallocatedblocks(), file=sys.stderr, flush=True)
            yield reading.model_copy(update={"unix_time_s": start_s + passed_s})

    def judged_in_leaps(readings, *arguments, **others):
        clock = {"steady_clock": lambda sample: sample.unix_time_s}
        return judged(leaping(readings), *arguments, **others | clock)

    # So that a write holds a few samples, as it does at the real pace, and not hours of them.
    recorder._WRITE_EVERY_S *= REAL_INTERVAL_S
    sampler.GpuFeed, sampler.judged = unpaced_feed, judged_in_leaps
    return run_command(["watch", *options])


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
