"""Ways to show events and features."""
