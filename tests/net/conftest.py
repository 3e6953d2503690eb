import threading
from contextlib import ExitStack

import pytest

from bench.processes import free_address
from emostream import Server, subscribe
from tests.net.clients import dealer


class Served:
    """A real server in a thread, a subscriber that has joined it, and plain clients."""

    def __init__(self, stack, ingest=None, client_keys=None, **options):
        self._stack, self.ingest, self.publish = stack, ingest or free_address(), free_address()
        self.server, self.stop = Server(self.ingest, self.publish, **options), threading.Event()
        stack.enter_context(self.server)
        thread = threading.Thread(target=self.server.run, args=(self.stop,))
        thread.start()
        stack.callback(thread.join)
        stack.callback(self.stop.set)
        self.subscription = stack.enter_context(subscribe(self.publish, keys=client_keys))
        assert self.subscription.receive(30).status == "heartbeat"

    def client(self):
        client = self._stack.enter_context(dealer())
        client.connect(self.ingest)
        return client

    def until(self, status, count=1):
        events = []
        while count:
            events.append(self.subscription.receive(30))
            count -= events[-1].type == "status" and events[-1].status == status
        return events


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda **options: Served(stack, **options)
