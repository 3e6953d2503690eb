"""`emostream demo`."""

import threading

import emostream
from emostream.cli import options
from emostream.cli.running import log, show_live, stopped_by_signal, wants_json
from emostream.net.wire import DEFAULT_ADDRESS


def demo(
    publish: options.Publish = DEFAULT_ADDRESS,
    wait_for_subscriber: options.WaitForSubscriber = False,
    insecure: options.Insecure = False,
    model: options.Model = "default",
    refine: options.Refine = False,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Run the whole live path on a bundled, synthetic recording. Needs no microphone."""
    chosen = options.recognition(model, None, refine, encoder)
    publisher = emostream.Publisher(
        publish, wait_for_subscriber=wait_for_subscriber, insecure=insecure
    )
    stop = threading.Event()
    played = emostream.demo(publish=publisher, stop=stop, **chosen)
    with publisher, stopped_by_signal(played, stop) as events:
        if not wants_json(json):
            log.info("feeding in a synthetic voice, and publishing on %s", publish)
        show_live(events, json)
