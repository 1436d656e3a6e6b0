"""What each key does."""

from rigproof.cli.terminal.actions import ProcessActions
from rigproof.cli.terminal.frames.frame import body_size
from rigproof.cli.terminal.frames.overview import heights
from rigproof.cli.terminal.frames.pages import page_lines
from rigproof.cli.terminal.frames.process_table import NARROWEST_COMMAND, short_command
from rigproof.cli.terminal.frames.text import Size
from rigproof.cli.terminal.state import StatusLine, ViewPage, ViewState

_PAGE_KEYS = {"a": ViewPage.ALERTS, "g": ViewPage.GPUS, "?": ViewPage.HELP, "h": ViewPage.HELP}
_SIDEWAYS_STEP = 8
_LONGEST_SEARCH = 40


class KeyControls:
    def __init__(self, state: ViewState, actions: ProcessActions) -> None:
        self._state, self._actions = state, actions
        self.wants_to_quit = False

    def press(self, keys: list[str], size: Size) -> None:
        """Keys that came with the one that asks a question, as in a paste, do not answer it."""
        state = self._state
        for key in keys:
            state.status = None
            if state.page is ViewPage.CONFIRM:
                self._answer(key)
            elif state.is_typing:
                self._type(key)
            else:
                self._command(key, body_size(size))
            if state.page is ViewPage.CONFIRM or self.wants_to_quit:
                return

    def _answer(self, key: str) -> None:
        state = self._state
        state.open(ViewPage.OVERVIEW)
        if key in ("y", "Y") and state.chosen:
            self._actions.end(state.chosen, force=state.is_forced)

    def _type(self, key: str) -> None:
        state = self._state
        if key == "Backspace":
            state.search = state.search[:-1]
        elif len(key) == 1:
            state.search = (state.search + key)[:_LONGEST_SEARCH]
        else:
            state.is_typing = False
            state.search = "" if key == "Esc" else state.search
        state.arrange()

    def _command(self, key: str, body: Size) -> None:
        state = self._state
        if page := _PAGE_KEYS.get(key):
            state.open(ViewPage.OVERVIEW if state.page is page else page)
        elif key == "P" and state.profile:
            state.open(ViewPage.PROFILE)
        elif state.page is ViewPage.OVERVIEW:
            self._on_overview(key, body)
        elif key in ("Esc", "q", "Q", "Backspace"):
            state.open(ViewPage.OVERVIEW)
        elif state.page is ViewPage.PROCESS and key in ("e", "K", "p"):
            self._act(key)
        elif state.page is ViewPage.PROFILE and key == "Enter":
            self._actions.finish_profile()
        else:
            last = max(len(page_lines(state, body.columns)) - body.rows, 0)
            state.page_offset = _moved(min(state.page_offset, last), key, body.rows, last)

    def _on_overview(self, key: str, body: Size) -> None:
        state = self._state
        match key:
            case "q" | "Q":
                self.wants_to_quit = True
            case "s" | "S":
                state.order, state.is_reversed = state.order.next(1 if key == "s" else -1), False
            case "r":
                state.is_reversed = not state.is_reversed
            case "/":
                state.is_typing = True
            case "Esc":
                state.search, state.selected, state.command_offset = "", None, 0
            case "Left" | "Right":
                self._scroll_commands(_SIDEWAYS_STEP if key == "Right" else -_SIDEWAYS_STEP)
            case "Enter" | "e" | "K" | "p":
                state.chosen = state.selection
                self._act(key)
            case "Up" | "Down" | "j" | "k" | "PgUp" | "PgDn" | " " | "Home" | "End":
                self._move_selection(key, body)
        state.arrange()

    def _scroll_commands(self, step: int) -> None:
        state = self._state
        longest = max((len(short_command(row.process)) for row in state.rows), default=0)
        if step < 0 or state.command_offset + NARROWEST_COMMAND < longest:
            state.command_offset = max(state.command_offset + step, 0)

    def _move_selection(self, key: str, body: Size) -> None:
        state = self._state
        if not state.selection and key in ("Up", "Down", "j", "k"):
            state.select(state.cursor)
        else:
            page_rows = max(heights(state, body).processes - 1, 1)
            state.select(_moved(state.cursor, key, page_rows, len(state.rows) - 1))

    def _act(self, key: str) -> None:
        state = self._state
        if not state.chosen:
            hint = "Select a process first, with ↑ or ↓." if state.rows else "No process is listed."
            state.status = StatusLine(hint)
        elif key == "Enter":
            state.open(ViewPage.PROCESS)
        elif key == "p":
            self._actions.profile(state.chosen)
        else:
            self._actions.ask_to_end(state.chosen, force=key == "K")


def _moved(place: int, key: str, page_rows: int, last: int) -> int:
    steps = {"Up": -1, "k": -1, "Down": 1, "j": 1, "Home": -last, "End": last}
    steps |= {"PgUp": -page_rows, "PgDn": page_rows, " ": page_rows}
    return max(min(place + steps.get(key, 0), last), 0)
