import json
import threading
import time

import msgspec
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from emostream import EmostreamError, Publisher, replay, subscribe
from emostream.net import wire
from tests.support import heartbeat, join, of_type, recognise, wait_for


@given(st.text())
def test_any_stream_name_crosses_the_wire(name):
    frame = wire.encode(heartbeat(name))
    topic, _, body = frame.partition(b" ")
    assert topic.isascii()
    assert topic.count(b"/") == 1
    assert json.loads(body)["stream"] == name
    assert wire.decode(frame) == heartbeat(name)


@given(st.binary())
def test_a_foreign_frame_is_no_event(frame):
    assert wire.decode(b"estimate/mic " + frame) is None


def test_a_stream_filter_is_exact(address):
    with Publisher(address) as publisher, subscribe(address, stream="a b") as subscription:
        join(publisher, subscription, "a b")
        sent = [publisher.send(heartbeat(name, 1)) for name in ("a", "a b c", "a%20b", "a b")]
        assert next(subscription) == sent[-1]


def test_latest_skips_old_estimates_and_nothing_else(address, speech):
    with Publisher(address) as publisher, subscribe(address, latest=True) as subscription:
        join(publisher, subscription, "audio")
        sent = [publisher.send(event) for event in recognise([speech])]
        time.sleep(0.5)
        newest = of_type(sent, "estimate")[-1]
        expected = [event for event in sent if event.type != "estimate" or event is newest]
        assert list(iter(lambda: subscription.receive(0.2), None)) == expected


def test_a_restarted_publisher_is_found_again_as_a_new_run(address):
    with subscribe(address) as subscription:
        runs = []
        for _ in range(2):
            with Publisher(address) as publisher:
                join(publisher, subscription, "mic")
                publisher.send(heartbeat("mic"))
                runs.append(next(subscription).run)
    assert len(set(runs) - {None}) == 2


def test_a_stalled_subscriber_holds_nobody_up(address, subscriber):
    with Publisher(address) as publisher, subscribe(address, stream="last") as other:
        wait_for(lambda: publisher.send(heartbeat("mic")) and subscriber.poll(50))
        join(publisher, other, "last")
        for seq in range(100_000):
            publisher.send(heartbeat("mic" * 50, seq))
        assert (publisher.send(heartbeat("last")), subscriber.close()) == (next(other), None)


def test_waiting_for_a_subscriber_delivers_every_event_to_a_late_slow_one(address, wav):
    sent = []

    def publish():
        with Publisher(address, wait_for_subscriber=True) as publisher:
            sent.extend(replay(*[wav] * 100, publish=publisher))

    thread = threading.Thread(target=publish)
    thread.start()
    time.sleep(0.5)
    with zmq.Context() as context, context.socket(zmq.SUB) as client:
        client.rcvhwm, client.rcvbuf = 1, 4096
        client.subscribe("")
        client.connect(address)
        time.sleep(3)
        received = []
        while thread.is_alive() or client.poll(300):
            if client.poll(100):
                received.append(client.recv().partition(b" ")[2])
    assert len(of_type(sent, "summary")) == 100
    assert received == [msgspec.json.encode(event) for event in sent]


@pytest.mark.parametrize("address", ["tcp://*:5556", "tcp://0.0.0.0:5556", "tcp://[::]:5556"])
def test_an_address_beyond_this_machine_is_refused(address):
    with pytest.raises(EmostreamError, match="--insecure"):
        Publisher(address)


@pytest.mark.parametrize(
    "address", ["5556", "127.0.0.1:5556", "tcp://127.0.0.1:70000", "udp://x:1"]
)
def test_what_is_no_address_is_refused(address):
    with pytest.raises(EmostreamError, match="not an address"):
        subscribe(address)
