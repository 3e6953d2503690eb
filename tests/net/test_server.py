import json
import signal
import subprocess
import sys
import urllib.request

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from bench.processes import free_address
from emostream import EmostreamError, Sender, replay, subscribe
from emostream.audio.resample import resample
from emostream.net import ingest
from emostream.net.backlog import Backlog
from tests.net.clients import send
from tests.support import ROOT, assert_same, cut, of_type, recognise, wait_for


def results(events, stream):
    own = [e for e in events if e.stream == stream and e.type != "status"]
    return [
        {k: v for k, v in fields.items() if k not in ("run", "captured_at")}
        for fields in msgspec.to_builtins(own)
    ]


def pcm(samples):
    return (samples * 32_767).astype(np.int16)


def test_each_streams_results_equal_its_replay_whatever_its_neighbours_do(serve, demo_speech):
    served, random = serve(), np.random.default_rng(0)
    client, queues, expected = served.client(), {}, {}
    for n, rate in enumerate([16_000] * 6 + [8000, 44_100, 48_000]):
        audio = pcm(resample(demo_speech[n * 17_000 :][:64_000], 16_000, rate))
        expected[f"s{n}"] = results(recognise([audio], rate, stream=f"s{n}"), f"s{n}")
        blocks = cut(audio, [rate // 50] if n % 2 else random.integers(1, 5000, 5).tolist())
        queues[f"s{n}"] = rate, list(enumerate([*map(np.ndarray.tobytes, blocks), b""]))
    while waiting := [name for name, (_, left) in queues.items() if left]:
        name = str(random.choice(waiting))
        send(client, name, *queues[name][1].pop(0), queues[name][0])
        if random.random() < 0.02:
            client.send(random.bytes(30))
    events = served.until("end", len(queues))
    for name, own in expected.items():
        assert_same(results(events, name), own)


def test_a_name_is_taken_only_while_it_is_in_use_and_a_full_server_refuses(serve, speech):
    served, audio = serve(max_streams=2), pcm(speech[:16_000]).tobytes()
    owner, other = served.client(), served.client()
    send(owner, "call", 0, audio)
    served.until("start")
    for payload in audio, b"":
        send(other, "call", 1, payload)
    assert "another client" in json.loads(other.recv())["detail"]
    for name in "second", "third":
        send(other, name, 0, audio)
    while (answer := json.loads(other.recv()))["stream"] != "third":
        pass
    assert (answer["status"], "full" in answer["detail"]) == ("refused", True)
    send(owner, "call", 1, b"")
    events = served.until("end")
    assert of_type(events, "summary")[0].duration == 1
    assert "refused" in [event.status for event in of_type(events, "status")]
    send(other, "call", 0, audio)
    assert served.until("start")[-1].stream == "call"
    assert not owner.poll(100)


def test_malformed_messages_are_refused_and_counted(serve):
    port = free_address().rpartition(":")[2]
    served = serve(metrics=port)
    client = served.client()
    client.send(b"one part")
    client.send_multipart([b"[" * 3000, b""])
    send(client, "rate", 0, b"ab", sample_rate=1)
    send(client, "odd", 0, b"abc")
    send(client, "scale", 0, np.full(9, 20_000, np.float32).tobytes(), format="f32le")
    send(client, "huge", 0, 2 * ingest.MAX_AUDIO_BYTES)
    for seq, rate in (3, 16_000), (3, 16_000), (4, 8000), (6, 16_000):
        send(client, "fine", seq, 3200, rate)
    assert served.until("lost_audio")[-1].lost_seconds == pytest.approx(0.2)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://127.0.0.1:{port}/metrics"
    ) as page:
        families = text_string_to_metric_families(page.read().decode())
        values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["emostream_refusals_total", "malformed"] == 7
    assert values["emostream_refusals_total", "too_large"] == 1
    assert values["emostream_streams",] == 1
    assert values["emostream_lost_audio_seconds_total",] == pytest.approx(0.2)


def test_an_idle_stream_expires_with_its_last_utterance(serve, speech):
    served = serve(idle_seconds=0.5)
    send(served.client(), "call", 0, pcm(speech[:32_000]).tobytes())
    *_, utterance, summary, end = served.until("end")
    assert (utterance.type, summary.duration, end.detail[:7]) == ("utterance", 2, "expired")


def test_a_flood_is_shed_and_its_times_stay_true(serve):
    served = serve()
    client = served.client()
    for seq in range(20):
        send(client, "flood", seq, 960_000)
    send(client, "flood", 20, b"")
    events = served.until("end")
    lost = sum(event.lost_seconds or 0 for event in of_type(events, "status"))
    assert (events[-1].t, lost > 0) == (600, True)
    assert len(of_type(events, "estimate")) == pytest.approx(25 * (600 - lost), abs=20)


def test_a_python_sender_learns_of_a_refusal_and_reports_its_own_losses(serve, speech):
    served = serve()
    with Sender("call", 16_000, served.ingest) as sender:
        sender.push(pcm(speech[:8000]))
        sender.skip(16_000)
        sender.push(pcm(speech[:8000]))
        assert served.until("lost_audio")[-1].t == 1.5
        second = Sender("call", 16_000, served.ingest)
        with pytest.raises(EmostreamError, match="another client"), second:
            wait_for(lambda: second.push(speech[:160]))
    assert served.until("end")[-1].t == 2


def test_the_commands_serve_files_and_microphones_behind_one_proxy(start, address, room, wav):
    places = [(free_address(), free_address()) for _ in range(2)]
    servers = [start("serve", "--ingest", given, "--publish", out) for given, out in places]
    command = [sys.executable, ROOT / "examples" / "proxy.py", address, *(p[1] for p in places)]
    with (
        subprocess.Popen(command) as proxy,
        subscribe(address, types=["status", "summary"]) as events,
    ):
        try:
            runs = set()
            wait_for(lambda: runs.add(next(events).run) or len(runs - {None}) == 2, 60, 0)
            speaker = start("send", "--to", places[0][0], env=room.env)
            assert start("send", wav, "--to", places[1][0]).wait(60) == 0
            speaker.send_signal(signal.SIGINT)
            summaries = (event for event in events if event.type == "summary")
            found = {summary.stream: summary for summary in (next(summaries), next(summaries))}
        finally:
            proxy.kill()
    assert_same(found[str(wav)].probabilities, next(replay(wav, types=["summary"])).probabilities)
    assert found["mic"].duration > 3
    for server in servers:
        server.terminate()
    assert [process.wait(20) for process in (speaker, *servers)] == [0, 0, 0]


JSON = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
HEADERS = st.fixed_dictionaries(
    {"stream": st.just("s") | JSON, "seq": st.just(0) | JSON, "sample_rate": st.just(8000) | JSON},
    optional={"channels": st.integers(0, 3), "format": st.sampled_from([*ingest.DTYPES, "mp3"])},
)


@settings(max_examples=300)
@given(HEADERS.map(lambda fields: json.dumps(fields).encode()) | st.binary(), st.binary())
def test_any_message_is_refused_or_gives_whole_samples(header, audio):
    try:
        parsed, _ = ingest.parse([header, audio])
    except ingest.RefusedError:
        return
    assert parsed.samples(audio).nbytes == len(audio)


@given(st.lists(st.tuples(st.integers(1, 150_000), st.integers(0, 9), st.integers(0, 99_999))))
def test_a_backlog_gives_every_sample_in_its_place_or_counts_it(steps):
    backlog, sent, taken = Backlog(ingest.Header("s", 0, 4000, 1, "s32le")), 0, 0
    for seq, (count, lost, wanted) in enumerate(steps):
        audio = np.arange(sent + lost, (sent := sent + lost + count), dtype="<i4").tobytes()
        backlog.add(ingest.Header("s", seq, 4000, 1, "s32le", lost), audio, 0)
        assert backlog.size_bytes <= 60 * 4000 * 4
        while len(backlog) and (wanted or seq == len(steps) - 1):
            piece, wanted = backlog.take(wanted or 50_000), 0
            samples, taken = np.frombuffer(piece.audio, "<i4"), taken + piece.lost_samples
            np.testing.assert_array_equal(
                samples, np.arange(taken, (taken := taken + len(samples)))
            )
    assert taken == sent
