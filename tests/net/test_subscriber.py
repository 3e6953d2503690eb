import asyncio
import json
import socket
import time

import jsonschema
import msgspec
import pytest
from pythonosc.osc_message import OscMessage

import emostream
from emostream import Publisher, replay, subscribe
from tests.support import ROOT, heartbeat, join, of_type, recognise, run, wait_for


def statuses(subscription):
    return [event.status for event in iter(lambda: subscription.receive(0.3), None)]


def test_async_for_gets_the_chosen_types(address, wav):
    async def receive():
        async with subscribe(address, types=["utterance", "summary"]) as events:
            publisher = Publisher(address, wait_for_subscriber=True)
            sending = asyncio.create_task(asyncio.to_thread(list, replay(wav, publish=publisher)))
            received = []
            async for event in events:
                received.append(event)
                if event.type == "summary":
                    events.close()
            with publisher:
                return received, await sending

    received, sent = asyncio.run(receive())
    assert received == of_type(sent, "utterance") + of_type(sent, "summary")


def test_missed_messages_are_reported_and_counted(address):
    with Publisher(address) as publisher, subscribe(address) as subscription:
        join(publisher, subscription, "mic")
        for seq in 1, 5, 6:
            publisher.send(heartbeat("mic", seq))
        assert statuses(subscription) == ["heartbeat", "missed", "heartbeat", "heartbeat"]
        assert subscription.missed == 3


def test_a_dead_publisher_is_reported_and_its_successor_is_a_new_run(address):
    with subscribe(address) as subscription:
        with Publisher(address) as publisher:
            join(publisher, subscription, "mic")
        assert subscription.receive(10).status == "publisher_lost"
        with Publisher(address) as publisher:
            first = wait_for(
                lambda: publisher.send(heartbeat("mic", 9)) and subscription.receive(0.1)
            )
            assert [first.status, *statuses(subscription)[:2]] == [
                "publisher_back",
                "publisher_restarted",
                "heartbeat",
            ]
            publisher.send(msgspec.structs.replace(heartbeat("mic", 10), status="end"))
        assert (next(subscription).status, subscription.receive(3.5)) == ("end", None)
        assert subscription.missed == 0


def test_latest_shows_no_estimate_that_was_long_on_its_way(address, speech):
    estimates = recognise([speech])[:3]
    with Publisher(address) as publisher, subscribe(address, latest=True) as subscription:
        join(publisher, subscription, "audio")
        shown = []
        for estimate, age in zip(estimates, (0, 30, 0), strict=True):
            publisher.send(msgspec.structs.replace(estimate, captured_at=time.time() - age))
            shown.append(subscription.receive(0.3))
    assert [event and event.seq for event in shown] == [0, None, 2]


def test_the_schema_is_current_and_holds_for_real_events(wav):
    schema = json.loads(run("schema").stdout)
    assert schema == json.loads((ROOT / "docs" / "events.schema.json").read_text())
    validator, events = (
        jsonschema.Draft202012Validator(schema),
        msgspec.to_builtins(list(replay(wav))),
    )
    assert all(validator.is_valid(json.loads(json.dumps(event))) for event in events)
    assert not validator.is_valid(events[1] | {"confidence": "high"})


def test_osc_carries_the_estimates(start, address, speech):
    estimate = next(
        e for e in reversed(recognise([speech], stream="a b")) if getattr(e, "speech", 0)
    )
    with (
        socket.socket(type=socket.SOCK_DGRAM) as tool,
        Publisher(address, wait_for_subscriber=True) as out,
    ):
        tool.bind(("127.0.0.1", 0))
        tool.settimeout(30)
        start("subscribe", address, "--osc", tool.getsockname()[1])
        out.send(estimate)
        messages = {m.address: m.params[0] for m in (OscMessage(tool.recv(999)) for _ in range(13))}
    assert messages["/emostream/a%20b/speech"] == 1
    assert messages["/emostream/a%20b/arousal"] == pytest.approx(estimate.arousal)
    assert messages["/emostream/a%20b/probability/calm"] == pytest.approx(
        estimate.probabilities["calm"]
    )


def test_a_socket_path_never_takes_the_place_of_a_file_or_of_a_publisher(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(emostream.EmostreamError, match="would be lost"):
        Publisher("ipc://notes")
    with Publisher("ipc://s"), pytest.raises(emostream.EmostreamError, match="in use"):
        Publisher("ipc://s")
    assert (tmp_path / "notes").read_text() == "mine"
