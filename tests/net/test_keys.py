import subprocess
import sys

import pytest

import emostream
from bench.processes import free_address
from emostream import Keys, Sender, make_keys, subscribe
from tests.net.clients import dealer, send
from tests.support import assert_one_clear_line, join, run, wait_for


def test_only_allowed_clients_get_events_or_send_audio(serve, address, tmp_path, speech):
    server, friend, stranger = (make_keys(tmp_path / name) for name in ("s", "allowed/f", "x"))
    own = Keys(friend[1], server=server[0])
    with dealer() as plain, dealer() as unknown:
        unknown.curve_publickey, unknown.curve_secretkey = Keys(stranger[1]).own()
        unknown.curve_serverkey = own.server_key()
        # A refused socket takes no more messages, so the audio is queued before there is a server.
        for client in plain, unknown:
            client.connect(address)
            send(client, "intruder", 0, 32_000)
        served = serve(ingest=address, keys=Keys(server[1], [friend[0].parent]), client_keys=own)
        with (
            subscribe(served.publish) as keyless,
            subscribe(served.publish, keys=Keys(stranger[1], server=server[0])) as unlisted,
        ):
            assert (keyless.receive(1.5), unlisted.receive(0)) == (None, None)
            with Sender("friend", 16_000, served.ingest, keys=own) as sender:
                sender.push(speech)
            assert {event.stream for event in served.until("end")} - {""} == {"friend"}
            assert (keyless.receive(0.2), unlisted.receive(0)) == (None, None)


@pytest.mark.parametrize("fault", ["unlisted", "no key", "wrong server key"])
def test_a_refused_subscriber_says_so_and_joins_once_it_may(fault, address, tmp_path, caplog):
    server, client, other = (make_keys(tmp_path / name) for name in "scx")
    own = None if fault == "no key" else Keys(client[1], server=server[0])
    refusing = Keys(other[1] if fault == "wrong server key" else server[1], [other[0]])
    with subscribe(address, keys=own) as subscription:
        with emostream.Publisher(address, keys=refusing):
            wait_for(lambda: subscription.receive(0.1) or caplog.messages)
            assert subscription.receive(1.2) is None
        with emostream.Publisher(address, keys=own and Keys(server[1], [client[0]])) as publisher:
            join(publisher, subscription, "mic")
    assert ["turned down" in message for message in caplog.messages] == [True]


def test_a_refused_sender_gives_up(address, tmp_path, speech, monkeypatch):
    monkeypatch.setattr("emostream.net.sender._PATIENCE_POLLS", 5)
    server, stranger = (make_keys(tmp_path / name) for name in "sx")
    with (
        emostream.Server(address, free_address(), keys=Keys(server[1], [server[0]])),
        pytest.raises(emostream.EmostreamError, match="from this key"),
        Sender("s", 16_000, address, keys=Keys(stranger[1], server=server[0])) as sender,
    ):
        sender.push(speech)


def test_a_program_that_leaves_its_server_open_still_ends(tmp_path):
    public, secret = map(str, make_keys(tmp_path / "s"))
    program = (
        f"from emostream import Keys, Server\nkeys = Keys({secret!r}, [{public!r}])\n"
        f"server = Server({free_address()!r}, {free_address()!r}, keys=keys,"
        f" metrics={free_address()!r})"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")


def test_keys_are_private_and_never_replaced(tmp_path):
    assert run("keys", "robot", cwd=tmp_path).returncode == 0
    secret = tmp_path / "robot.key_secret"
    before = secret.read_bytes()
    assert sys.platform == "win32" or secret.stat().st_mode & 0o077 == 0
    assert Keys(secret).own()[1] not in (tmp_path / "robot.key").read_bytes()
    assert_one_clear_line(run("keys", "robot", cwd=tmp_path), "never replaced")
    assert secret.read_bytes() == before


def test_wrong_keys_are_refused_by_cause(tmp_path, address):
    public, secret = make_keys(tmp_path / "s")
    (tmp_path / "junk").write_text("public-key = short")
    for keys, words in (
        (Keys(secret), "no client is allowed"),
        (Keys(public, [public]), "public key"),
        (Keys(secret, [tmp_path / "junk"]), "not a key"),
    ):
        with pytest.raises(emostream.EmostreamError, match=words):
            emostream.Publisher(address, keys=keys)


@pytest.mark.parametrize(
    "make",
    [
        lambda: emostream.Server("tcp://0.0.0.0:5557", free_address()),
        lambda: emostream.Server(free_address(), free_address(), metrics="0.0.0.0:9464"),
        lambda: Sender("s", 16_000, "tcp://0.0.0.0:5557"),
        lambda: emostream.OscForwarder("0.0.0.0:9000"),
        lambda: list(emostream.replay("a.wav", cluster="tcp://0.0.0.0:8786")),
    ],
)
def test_nothing_leaves_loopback_unasked(make):
    with pytest.raises(emostream.EmostreamError, match="--insecure"):
        make()
