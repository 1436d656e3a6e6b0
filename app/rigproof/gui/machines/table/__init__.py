"""The table of machines: its model, its painting and what can be done with its rows."""
