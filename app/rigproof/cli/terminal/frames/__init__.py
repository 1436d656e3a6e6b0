"""What is on the screen, as pure functions of the view's state and the window's size."""
