"""Say when a stream has sounded angry for 5 of the last 10 s: python anger_alert.py [ADDRESS]."""

import sys
from collections import defaultdict, deque

from emostream import Estimate, subscribe

angry_at: defaultdict[str, deque[float]] = defaultdict(deque)
for event in subscribe(*sys.argv[1:2], types=["estimate"]):
    if isinstance(event, Estimate) and event.stable_emotion == "angry":
        times = angry_at[event.stream]
        times.append(event.t)
        while not 0 <= event.t - times[0] <= 10:
            times.popleft()
        if len(times) >= 5 * 25:  # There are 25 estimates a second.
            print(f"{event.stream!r} sounds angry at {event.t:.0f} s", flush=True)
            times.clear()
