"""Sharing recordings among processes, or among the workers of a Dask cluster."""

import dataclasses
import functools
import itertools
import logging
import multiprocessing.connection
import os
import signal
import threading
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgspec

from emostream.errors import AudioError, EmostreamError, ModelError, NetworkError, needs_extra
from emostream.net.addresses import require_local
from emostream.recognition.events import Event
from emostream.recognition.model import SHIPPED
from emostream.recognition.options import Parts, load_parts
from emostream.recognition.profile import Profile
from emostream.work import Work

_GROUP_BYTES, _GROUP_FILES = 2_000_000, 32
_GROUPS_AHEAD = 4
_CHUNK_EVENTS = 2000
_DECODER = msgspec.msgpack.Decoder(list[Event])


class _Named(NamedTuple):
    """The parts, in a form that can travel."""

    model: str
    digest: str
    profile: Profile | None
    encoder: str | None


class _Outcome(NamedTuple):
    """A recording's events, compressed so that hours of them stay small."""

    chunks: list[bytes]
    error: str | None

    def events(self) -> Generator[Event]:
        for chunk in self.chunks:
            yield from _DECODER.decode(zlib.decompress(chunk))
        if self.error:
            raise AudioError(self.error)


@functools.lru_cache(maxsize=2)
def _load(named: _Named) -> Parts:
    parts = load_parts(model=named.model, profile=named.profile, refine=named.encoder)
    if parts.model.digest != named.digest:
        raise ModelError(f"{named.model}: a worker has other weights under this name")
    return parts


def _recognise(paths: Sequence[str], work: Work, named: _Named) -> list[_Outcome]:
    outcomes = []
    for path in paths:
        events, chunks, error = work.events(path, _load(named)), [], None
        try:
            while some := list(itertools.islice(events, _CHUNK_EVENTS)):
                chunks.append(zlib.compress(msgspec.msgpack.encode(some), 1))
        except AudioError as caught:
            error = str(caught)
        outcomes.append(_Outcome(chunks, error))
    return outcomes


def _groups(paths: Sequence[str], workers: int) -> Iterator[list[str]]:
    """Small files travel together, but every worker gets some."""
    most, group, size = min(_GROUP_FILES, len(paths) // (8 * workers) + 1), [], 0
    for path in paths:
        group.append(path)
        size += os.path.getsize(path) if os.path.isfile(path) else 0
        if size >= _GROUP_BYTES or len(group) >= most:
            yield group
            group, size = [], 0
    if group:
        yield group


@contextmanager
def shared(
    paths: Sequence[str],
    work: Work,
    parts: Parts,
    stop: threading.Event,
    jobs: int,
    cluster: str | None,
    insecure: bool,
) -> Iterator[Iterator[Generator[Event]]]:
    """Yield each recording's events, in order, as the workers finish them."""
    model, work = parts.model, dataclasses.replace(work, folder=os.getcwd())
    place = model.name if model.name in SHIPPED else os.path.abspath(model.path)
    named = _Named(
        place, model.digest, parts.profile, parts.refine.source if parts.refine else None
    )

    def results(executor: Executor, workers: Callable[[], int]) -> Iterator[Generator[Event]]:
        groups, pending = _groups(paths, workers()), deque[Future[list[_Outcome]]]()
        try:
            while not stop.is_set():
                for group in itertools.islice(
                    groups, max(_GROUPS_AHEAD * workers() - len(pending), 0)
                ):
                    pending.append(executor.submit(_recognise, group, work, named))
                if not pending:
                    return
                if wait([pending[0]], 0.2).done:
                    yield from map(_Outcome.events, pending.popleft().result())
        except EmostreamError:
            raise
        except Exception as error:  # A pool and a cluster each fail in ways of their own.
            raise EmostreamError(f"the workers failed; a rerun goes on: {error!r}") from error

    with _cluster(cluster, insecure) if cluster else _pool(min(jobs, len(paths))) as opened:
        yield results(*opened)


@contextmanager
def _pool(jobs: int) -> Iterator[tuple[Executor, Callable[[], int]]]:
    context = multiprocessing.get_context("spawn")
    watched, held = context.Pipe(duplex=False)
    with watched, ProcessPoolExecutor(jobs, context, _begin, (watched,)) as pool, held:
        yield pool, lambda: jobs


def _begin(lifeline: Any) -> None:
    """A worker ends when its parent closes the pipe or dies, and leaves Ctrl-C to that parent."""

    def watch() -> None:
        multiprocessing.connection.wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    logging.disable()


@contextmanager
def _cluster(address: str, insecure: bool) -> Iterator[tuple[Executor, Callable[[], int]]]:
    encrypted = address.startswith("tls://")
    require_local(address, insecure or encrypted, "tls://")
    with needs_extra("cluster"):
        import distributed

    try:
        # Dask would find these out only in a half-made client, which then hangs the exit.
        settings = distributed.Security().get_connection_args("client")
        if encrypted and not settings["ssl_context"]:
            raise NetworkError(f"{address}: give Dask its TLS files, in distributed.comm.tls")
        if settings["require_encryption"] and not encrypted:
            raise NetworkError(f"{address}: Dask's settings allow only tls://")
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise NetworkError(f"{address}: cannot reach a Dask scheduler there ({error})") from None
    with client:
        yield client.get_executor(pure=False), lambda: max(sum(client.nthreads().values()), 1)
