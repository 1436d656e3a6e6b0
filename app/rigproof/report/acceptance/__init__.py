"""What the report of a run says: the page to sign, and the evidence behind it."""
