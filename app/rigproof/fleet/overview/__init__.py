"""One model of a fleet, from checks and samples, for the window, the terminal and JSON."""
