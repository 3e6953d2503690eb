"""Training and evaluation of emostream models. Needs the `train` extra."""
