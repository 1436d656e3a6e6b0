"""Where samples go besides the screen and the history: metrics and notifications."""
