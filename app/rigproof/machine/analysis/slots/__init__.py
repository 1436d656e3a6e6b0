"""Which slot a card is in. A wrong answer has the wrong card pulled, so doubt gives none."""
