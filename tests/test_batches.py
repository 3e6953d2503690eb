import csv
import os
import shutil
import signal
import subprocess
import threading

import distributed
import psutil
import pytest
import soundfile

from emostream import export, replay
from tests.support import (
    assert_one_clear_line,
    assert_same,
    lines,
    require,
    run,
    small_disk,
    wait_for,
)


@pytest.fixture
def folder(tmp_path, demo_speech):
    """Twelve different recordings, and a broken one among them."""
    (tmp_path / "calls").mkdir()
    for n in range(12):
        soundfile.write(tmp_path / f"calls/{n:02}.wav", demo_speech[n * 20_000 :][:48_000], 16_000)
    (tmp_path / "calls/03-bad.wav").write_text("not audio")
    return tmp_path / "calls"


@pytest.fixture
def many(tmp_path, wav):
    (tmp_path / "many").mkdir()
    for n in range(150):
        os.link(wav, tmp_path / f"many/{n:03}.wav")
    return tmp_path / "many"


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def exported(folder, output, stop_after=None, **options):
    """Return how far the work on recordings got, and the errors."""
    stop, errors, seen = threading.Event(), [], [0]

    def on_progress(done, _total):
        seen.append(done)
        if stop_after and done > stop_after:
            stop.set()

    hooks = {"stop": stop, "on_error": errors.append, "on_progress": on_progress}
    export(folder, output=output, rows="file", **hooks, **options)
    return seen[-1], len(errors)


def test_two_jobs_print_what_one_does(folder):
    alone, shared = (run("replay", folder, "--jobs", jobs) for jobs in (1, 2))
    assert (shared.returncode, shared.stdout, shared.stderr) == (1, alone.stdout, alone.stderr)


def test_a_failed_file_gets_a_row_and_a_rerun_does_only_what_is_new(folder, tmp_path):
    table = tmp_path / "calls.csv"
    assert exported(folder, table) == (13, 1)
    assert [row["source"] for row in rows(table) if row["error"]] == [f"{folder}/03-bad.wav"]
    before = table.read_bytes()
    assert (exported(folder, table), table.read_bytes()) == ((1, 1), before)

    for name in "03-bad.wav", "05.wav", "new.wav":
        shutil.copy(folder / "00.wav", folder / name)
    (folder / "07.wav").unlink()
    assert exported(folder, table) == (3, 0)
    exported(folder, tmp_path / "fresh.csv")
    assert table.read_bytes() == (tmp_path / "fresh.csv").read_bytes()
    assert exported(folder, table, start=1) == (13, 0)


def test_an_edited_table_is_not_trusted(folder, tmp_path):
    table = tmp_path / "calls.csv"
    exported(folder, table)
    before = table.read_bytes()
    table.write_bytes(before.replace(b"06.wav", b"60.wav"))
    exported(folder, table)
    assert table.read_bytes() == before


def test_a_finished_table_stays_until_its_successor_is_finished(folder, tmp_path):
    table = tmp_path / "calls.csv"
    exported(folder, table)
    before = table.read_bytes()
    exported(folder, table, stop_after=6, end=2)
    assert table.read_bytes() == before
    assert exported(folder, table, end=2) == (7, 1)
    assert {row["duration"] for row in rows(table)} == {"2.0", ""}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 130)])
def test_a_killed_batch_has_saved_its_rows_and_leaves_no_worker(start, many, number, status):
    table = many.with_name("many.csv")
    process = start("replay", many, "--summary", "--jobs", 2, "-o", table)
    wait_for(lambda: table.exists() and len(rows(table)) > 3, pause=0.005)
    workers = psutil.Process(process.pid).children()
    process.send_signal(number)
    assert (b"Traceback" in process.communicate(timeout=30)[1], process.returncode) == (
        False,
        status,
    )
    wait_for(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    saved = len(rows(table))
    assert 150 - saved <= exported(many, table)[0] <= 151 - saved
    assert [row["source"] for row in rows(table)] == sorted(map(str, many.iterdir()))


def test_a_full_disk_gets_one_line_and_the_table_can_go_on(many):
    table = many.with_name("many.jsonl")

    arguments = "replay", many, "--summary", "-o", table
    assert_one_clear_line(run(*arguments, **small_disk(9000)), "many.jsonl", "too large")
    assert 5 < len(lines(table.read_bytes())) < 150
    assert b"done already" in run(*arguments).stderr
    assert len(lines(table.read_bytes())) == 150


def test_a_cluster_gives_the_same_events_though_a_worker_is_killed(many):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(2, **options) as cluster:
        summaries = replay(many, types=["summary"], cluster=cluster.scheduler_address)
        received = [next(summaries)]
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        received += summaries
    assert [summary.source for summary in received] == sorted(map(str, many.iterdir()))
    assert_same(received[-1:], list(replay(many / "149.wav", types=["summary"])))


def test_a_cluster_with_tls_takes_dasks_own_settings(wav, tmp_path):
    require(shutil.which("openssl"), "needs openssl")
    key, cert = str(tmp_path / "key.pem"), str(tmp_path / "cert.pem")
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*request, "-keyout", key, "-out", cert], check=True, capture_output=True)
    files = {
        f"tls_{role}_{part}": path
        for role in ("client", "scheduler", "worker")
        for part, path in (("key", key), ("cert", cert))
    }
    security = distributed.Security(require_encryption=True, tls_ca_file=cert, **files)
    settings = {"CA_FILE": cert, "CLIENT__KEY": key, "CLIENT__CERT": cert}
    env = os.environ | {f"DASK_DISTRIBUTED__COMM__TLS__{k}": v for k, v in settings.items()}
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tls://"}
    with distributed.LocalCluster(n_workers=1, security=security, **options) as cluster:
        arguments = "replay", wav, "--summary", "--cluster", cluster.scheduler_address
        assert_same(lines(run(*arguments, env=env).stdout), list(replay(wav, types=["summary"])))
        assert_one_clear_line(run(*arguments), cluster.scheduler_address, "TLS")
        plain = (*arguments[:-1], cluster.scheduler_address.replace("tls:", "tcp:"))
        strict = env | {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"}
        assert_one_clear_line(run(*plain, env=strict), "only tls://")
