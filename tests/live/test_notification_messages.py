"""When a receiver is told, and in what words. The clock is made up, and nothing is sent."""

from rigproof.core.findings import Finding
from rigproof.live.outputs.notifications import outbox as limits
from rigproof.live.outputs.notifications.messages import LONGEST_BODY, notification_of
from rigproof.live.outputs.notifications.outbox import Outbox
from rigproof.live.sample import Event
from tests.live.samples import NOON_S


def alert(name="throttle.heat", gpu=0, severity="warning", **words):
    said = {"title": f"GPU {gpu} has {name}", "message": f"GPU {gpu} is at 91.", "fix": "Cool it."}
    return Finding(id=name, severity=severity, subjects=[f"gpu{gpu}"], **said | words)


class Inbox:
    def __init__(self):
        self.outbox, self.second, self.standing = Outbox(), 0, {}
        self.messages, self.is_up = [], True

    def begins(self, *findings, is_over=False):
        for each in findings:
            self.standing.pop((each.id, each.subjects), None)
            self.standing |= {} if is_over else {(each.id, each.subjects): each}
        time_s = NOON_S + self.second
        self.waits(1, [Event(unix_time_s=time_s, finding=f, is_over=is_over) for f in findings])

    def ends(self, *findings):
        self.begins(*findings, is_over=True)

    def waits(self, seconds=10, events=()):
        for _ in range(seconds):
            self.outbox.add(events, [*self.standing.values()], self.second, NOON_S + self.second)
            due_s = self.outbox.due_s()
            if self.is_up and due_s is not None and due_s <= self.second:
                digest = self.outbox.digest()
                self.messages.append(notification_of(digest, "rig"))
                self.outbox.sent(digest, self.second)
            self.second += 1


def test_an_alert_is_told_when_it_begins_and_when_it_ends():
    inbox = Inbox()
    inbox.begins(alert())
    inbox.waits(299)
    inbox.ends(alert())
    inbox.waits()
    begun, ended = inbox.messages
    assert (begun.title, begun.kind) == ("rig: GPU 0 has throttle.heat", "warning")
    assert "GPU 0 is at 91.\nFix: Cool it." in begun.body
    assert (ended.title, ended.kind) == ("rig: Over: GPU 0 has throttle.heat", "success")
    assert "after 5 minutes" in ended.body


def test_a_note_is_not_sent_and_an_alert_that_sinks_to_one_is_over():
    inbox = Inbox()
    inbox.begins(alert(severity="note"))
    inbox.waits()
    assert inbox.messages == []
    inbox.begins(alert())
    inbox.waits()
    inbox.standing = {0: alert(severity="note")}
    inbox.waits()
    assert [message.kind for message in inbox.messages] == ["warning", "success"]


def test_one_cause_and_one_burst_across_cards_are_one_message():
    inbox = Inbox()
    for gpu in range(4):
        inbox.begins(alert(gpu=gpu), alert("throttle.slower-than-twins", gpu, fix="Unlock it."))
    inbox.waits()
    (message,) = inbox.messages
    assert all(f"GPU {gpu} is at 91." in message.body for gpu in range(4))
    assert (message.body.count("Fix:"), message.title[-17:]) == (1, "and 3 more alerts")


def test_the_end_of_one_alert_is_no_all_clear_while_another_stands():
    inbox = Inbox()
    inbox.begins(alert(), alert("errors.gpu-lost", 1, "error"))
    inbox.waits()
    inbox.ends(alert())
    inbox.waits()
    assert [message.kind for message in inbox.messages] == ["failure", "info"]
    assert "Still standing: GPU 1 has errors.gpu-lost." in inbox.messages[1].body


def flapping(inbox, times):
    for _ in range(times):
        inbox.begins(alert())
        inbox.waits(14)
        inbox.ends(alert())
        inbox.waits(14)


def test_flapping_is_held_back_and_its_latest_state_comes_with_a_count():
    inbox = Inbox()
    flapping(inbox, 10)
    assert [message.kind for message in inbox.messages] == ["warning", "success", "warning"]
    inbox.waits(limits.FLAPPING_S)
    (latest,) = inbox.messages[3:]
    assert latest.kind == "success"
    assert "15 earlier changes held back" in latest.body


def test_flapping_holds_back_neither_another_alert_nor_its_own_turn_to_an_error():
    inbox = Inbox()
    flapping(inbox, 3)
    inbox.begins(alert())
    inbox.begins(alert(severity="error"))
    inbox.waits()
    inbox.begins(alert("errors.gpu-lost", 1, "error"))
    inbox.waits()
    assert [message.kind for message in inbox.messages[3:]] == ["failure", "failure"]


def test_a_flood_is_limited_and_its_last_alert_still_arrives():
    inbox = Inbox()
    for gpu in range(60):
        inbox.begins(alert(gpu=gpu))
        inbox.waits(9)
    inbox.waits(limits.PERIOD_S)
    assert len(inbox.messages) <= limits.BURST + inbox.second / limits.PERIOD_S
    told = "".join(message.body for message in inbox.messages)
    assert all(f"GPU {gpu} is at 91." in told for gpu in range(60))


def test_a_long_outage_keeps_what_stands_in_bounded_room():
    inbox = Inbox()
    inbox.is_up = False
    inbox.begins(alert("errors.gpu-lost", severity="error"))
    for gpu in range(2 * limits.MOST_WAITING):
        inbox.begins(alert(gpu=gpu))
        inbox.ends(alert(gpu=gpu))
    assert len(inbox.outbox.digest().changes) == limits.MOST_WAITING
    inbox.is_up = True
    inbox.waits()
    (message,) = inbox.messages
    assert message.title == "rig: GPU 0 has errors.gpu-lost"
    assert "held back" in message.body
    assert len(message.body) < LONGEST_BODY + 100


def test_what_changes_while_a_message_is_on_its_way_is_told_next():
    inbox = Inbox()
    inbox.begins(alert())
    on_its_way = inbox.outbox.digest()
    inbox.ends(alert())
    inbox.outbox.sent(on_its_way, inbox.second)
    inbox.waits()
    assert [message.kind for message in inbox.messages] == ["success"]
    assert "held back" not in inbox.messages[0].body


def test_a_card_that_is_back_after_a_restart_is_told():
    inbox = Inbox()
    inbox.ends(alert("errors.gpu-missing", message="GPU 3 is back."), alert())
    inbox.waits()
    (message,) = inbox.messages
    assert "GPU 3 is back." in message.body
    assert "heat" not in message.body


def test_text_stays_text():
    hostile = "<!channel> <@U1> @everyone a@here <b>x</b> [a](b) but ssh me@rig"
    inbox = Inbox()
    inbox.begins(alert(title=hostile, message=hostile))
    inbox.waits()
    for text in (inbox.messages[0].title, inbox.messages[0].body):
        assert not set(text) & set("<>[]")
        assert (text.count("@"), "me@rig" in text) == (1, True)
