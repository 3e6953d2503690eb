"""From features to events: the model file, the recognizer and its utterances."""
