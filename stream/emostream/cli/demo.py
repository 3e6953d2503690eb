"""`emostream demo`."""

from contextlib import closing

import emostream
from emostream.cli import options
from emostream.cli.running import log, show_live, stop_on_signal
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
    with stop_on_signal() as stop, publisher:
        log.info("feeding in a synthetic voice, and publishing on %s", publish)
        with closing(emostream.demo(publish=publisher, stop=stop, **chosen)) as events:
            show_live(events, json)
