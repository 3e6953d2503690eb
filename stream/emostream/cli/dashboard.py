"""`emostream dashboard`."""

import threading

import emostream
from emostream.cli import options, running
from emostream.net.addresses import DEFAULT_ADDRESS, DEFAULT_PORT


def dashboard(
    address: options.Address = DEFAULT_ADDRESS,
    port: options.Port = DEFAULT_PORT,
    key: options.Key = None,
    server_key: options.ServerKey = None,
) -> None:
    """Serve a page that shows a publisher's streams, until Ctrl-C."""
    stop = threading.Event()
    running.stop_on_signal(stop)
    with emostream.Dashboard(address, port, keys=options.keys(key, server_key=server_key)) as page:
        running.log.info("the dashboard is at %s", page.url)
        running.wait_for(stop)
