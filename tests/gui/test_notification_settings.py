from contextlib import closing

from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton

from rigproof.gui.live.notification_settings import NotificationSettings
from rigproof.live.outputs.notifications.urls import saved_urls
from tests.live.webhook import TOKEN, Webhook


def test_a_receiver_is_added_tested_and_removed_and_its_url_is_never_shown(themed, qtbot):
    page = NotificationSettings()
    page.show()

    def words():
        return " ".join(label.text() for label in page.findChildren(QLabel) if label.isVisible())

    def adds(url, answer):
        qtbot.waitUntil(page.add_button.isEnabled, timeout=30_000)
        page.url.setText(url)
        page.add_button.click()
        qtbot.waitUntil(lambda: answer in words(), timeout=30_000)

    assert page.url.echoMode() is QLineEdit.EchoMode.Password
    assert not page.test_button.isEnabled()
    with closing(Webhook()) as webhook:
        adds(TOKEN, "That is not a URL")
        assert (page.url.text(), saved_urls()) == (TOKEN, [])
        adds(webhook.url, "Receiver 1")
        assert (page.url.text(), saved_urls()) == ("", [webhook.url])
        for webhook.status, told in ((403, "HTTP status 403"), (200, "The test was delivered")):
            page.test_button.click()
            qtbot.waitUntil(lambda told=told: told in words(), timeout=30_000)
    assert TOKEN not in words()
    next(
        b for b in page.findChildren(QPushButton) if b.text() == "Remove" and b.isVisible()
    ).click()
    qtbot.waitUntil(lambda: "No receiver yet" in words(), timeout=30_000)
    assert saved_urls() == []
    page.accept()
