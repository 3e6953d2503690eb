import sys

import pytest

import emostream
from bench.processes import free_address
from emostream import Keys, Sender, make_keys, subscribe
from tests.net.clients import dealer, send
from tests.support import assert_one_clear_line, run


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
