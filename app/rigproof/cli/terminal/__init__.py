"""`rigproof watch` in a terminal that has a keyboard."""
