import json
import threading
from contextlib import ExitStack

import pytest
import zmq

from bench.processes import free_address
from emostream import Server, subscribe


class Served:
    """A real server in a thread, a subscriber that has joined it, and plain clients."""

    def __init__(self, stack, client_keys=None, **options):
        self._stack, self.ingest, self.publish = stack, free_address(), free_address()
        self.server, self.stop = Server(self.ingest, self.publish, **options), threading.Event()
        stack.enter_context(self.server)
        thread = threading.Thread(target=self.server.run, args=(self.stop,))
        thread.start()
        stack.callback(thread.join)
        stack.callback(self.stop.set)
        self.subscription = stack.enter_context(subscribe(self.publish, keys=client_keys))
        assert self.subscription.receive(30).status == "heartbeat"

    def client(self):
        client = self._stack.enter_context(zmq.Context.instance().socket(zmq.DEALER))
        client.linger, client.rcvtimeo = 0, 30_000
        client.connect(self.ingest)
        return client

    @staticmethod
    def send(client, stream, seq, audio, sample_rate=16_000, **more):
        header = {"stream": stream, "seq": seq, "sample_rate": sample_rate, **more}
        client.send_multipart([json.dumps(header).encode(), bytes(audio)])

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
