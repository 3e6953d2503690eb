"""Events as lines for people."""

from emostream.recognition.events import Event, Status, Summary, Utterance

ROUTINE = ("start", "end", "heartbeat")


def printable(text: str) -> str:
    """Spell out control characters, so that a name or a label cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def clock(seconds: float) -> str:
    """Return minutes and seconds, to a tenth."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def describe(event: Event) -> str | None:
    """Return a line for an utterance, a summary or a trouble, and None for all else."""
    if isinstance(event, Utterance):
        times = f"{clock(event.start):>8} to {clock(event.end):<8}"
        line = f"{times} {event.emotion:<10}{event.confidence:4.0%}{'  refined' * event.refined}"
    elif isinstance(event, Summary) and event.emotion is None:
        line = f"{event.source}: no speech in {event.duration:.1f} s"
    elif isinstance(event, Summary):
        speech = f"{event.speech_seconds:.1f} s of speech in {event.duration:.1f} s"
        line = f"{event.source}: {event.emotion} {event.confidence:.0%}, {speech}"
    elif isinstance(event, Status) and event.status not in ROUTINE:
        line = f"{event.stream} at {clock(event.t)}: {event.detail}"
    else:
        return None
    return printable(line)
