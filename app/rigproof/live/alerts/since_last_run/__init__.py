"""Alerts that compare the cards with those of the last run, which a log cannot have."""
