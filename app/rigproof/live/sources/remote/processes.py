"""What the watch script sends of another machine's GPU processes."""

import re
from collections import defaultdict
from collections.abc import Iterable

from rigproof.live.jobs import proc
from rigproof.live.sample import GpuProcess
from rigproof.live.sources.process_meter import ProcessRates, ProcessState

_LONGEST_TEXT = 2_000_000
_SYSTEM = re.compile(r"^btime (\d{1,11})\npage (\d{1,7})$", re.MULTILINE)
_FACT = re.compile(r"^(\d{1,7}) (stat|user|command|cgroup) (.*)$", re.MULTILINE)
_STAT = re.compile(r"^(\d{1,7}) \(.*$", re.MULTILINE)


class RemoteProcesses:
    def __init__(self) -> None:
        self._known: dict[int, ProcessState] = {}
        self._rates = ProcessRates()
        self._page_bytes = 0
        self._states: dict[int, ProcessState] = {}
        self._at_s = 0.0

    def take_facts(self, text: str) -> None:
        """They come when a process is new, and again now and then."""
        if not (system := _SYSTEM.search(text := text[:_LONGEST_TEXT])):
            return
        booted_s, self._page_bytes = map(int, system.groups())
        told: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for pid, kind, line in _FACT.findall(text):
            told[int(pid)][kind].append(line)
        for pid, lines in told.items():
            stat_line = " ".join(lines["stat"])
            if stat := proc.stat_in(stat_line, self._page_bytes):
                facts = proc.process_facts(
                    program=stat_line.partition("(")[2].rpartition(") ")[0],
                    user="".join(lines["user"]).strip(),
                    words=[w for w in "\n".join(lines["command"]).split("\0") if w],
                    started_unix_s=booted_s + stat.start_s,
                    cgroups="\n".join(lines["cgroup"]),
                )
                self._known[pid] = ProcessState(facts, stat)

    def take_stats(self, text: str, at_s: float) -> None:
        """What was known of an id is dropped when another process has it."""
        self._states, self._at_s = {}, at_s
        for line in _STAT.finditer(text[:_LONGEST_TEXT]):
            known, stat = self._known.get(int(line[1])), proc.stat_in(line[0], self._page_bytes)
            if known and stat and stat.start_s == known.stat.start_s:
                self._states[int(line[1])] = ProcessState(known.facts, stat)
        self._known = self._states.copy()

    def described(self, processes: Iterable[GpuProcess]) -> list[GpuProcess]:
        """Validated, since this is another machine's word."""
        filled = self._rates.described(processes, self._states, self._at_s)
        return [each.replace() for each in filled]
