"""`emostream demo`."""

import threading
from contextlib import ExitStack

import emostream
from emostream.cli import options, running
from emostream.net.addresses import DEFAULT_ADDRESS, DEFAULT_PORT


def demo(
    publish: options.Publish = DEFAULT_ADDRESS,
    wait_for_subscriber: options.WaitForSubscriber = False,
    dashboard: options.Dashboard = False,
    port: options.Port = DEFAULT_PORT,
    key: options.Key = None,
    allow: options.Allow = None,
    insecure: options.Insecure = False,
    model: options.Model = "default",
    refine: options.Refine = False,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Run the whole live path on a bundled, synthetic recording. Needs no microphone."""
    chosen, stop = options.recognition(model, None, refine, encoder), threading.Event()
    with ExitStack() as stack:
        publisher = emostream.Publisher(
            publish,
            wait_for_subscriber=wait_for_subscriber,
            keys=options.keys(key, allow),
            insecure=insecure,
        )
        stack.enter_context(publisher)
        if dashboard:
            stack.enter_context(running.dashboard_of(publisher, port))
        played = emostream.demo(publish=publisher, stop=stop, **chosen)
        events = stack.enter_context(running.stopped_by_signal(played, stop))
        if not running.wants_json(json):
            running.log.info("feeding in a synthetic voice, and publishing on %s", publish)
        running.show_live(events, json)
        if dashboard and not running.wants_json(json) and not stop.is_set():
            running.log.info("the recording has ended; Ctrl-C closes the dashboard")
            running.wait_for(stop)
