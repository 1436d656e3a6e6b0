"""Feeding the Live tab, and reading its tables."""


def fed_by_hand(user):
    """The Live tab, which from here on gets only the samples that the test gives it."""
    live = user.window.show_tab("Live")
    user.window.stop_jobs()
    return live


def place_of(table, title):
    titles = [table.headerItem().text(n).rstrip(" ▾▴") for n in range(table.columnCount())]
    return titles.index(title)


def column_of(table, title):
    place = place_of(table, title)
    return [table.topLevelItem(n).text(place) for n in range(table.topLevelItemCount())]
