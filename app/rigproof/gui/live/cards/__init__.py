"""A card for each GPU, with its present readings."""
