"""The three papers' classifiers and experiments."""
