"""A picture of the phase-space paper's checks for chaos, the C-C curves and a frame's FrFT."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from emostream.arrays import RATE, Floats
from emostream.audio.files import StrPath, read_mono
from emostream.compiled import announcing_compilation
from emostream.errors import AudioError
from emostream.features import frft, phase_space
from emostream.features.framing import emphasise
from emostream.views.drawing import drawing
from emostream.views.text import printable

_EXCERPT_SAMPLES = 1024
_COMPONENTS = 20
_ORDERS = (0.95, 0.975, 1.0, 1.025, 1.05)


def analyze(source: StrPath, output: StrPath, at_seconds: float | None = None) -> None:
    """Draw 64 ms of a recording: around `at_seconds`, or where it is loudest."""
    start, excerpt = _excerpt(source, at_seconds)
    signal = emphasise(excerpt)
    with announcing_compilation(), drawing(Path(output), 13, 7.5) as figure:
        figure.suptitle(printable(f"{source} at {(start + len(signal) / 2) / RATE:.2f} s"))
        window = signal[(len(signal) - phase_space.WINDOW_SAMPLES) // 2 :]
        curves, delay, dimension = phase_space.cc_curves(window[: phase_space.WINDOW_SAMPLES])
        _power_spectrum(figure.add_subplot(231), excerpt)
        _components(figure.add_subplot(232), excerpt, delay)
        _cc(figure.add_subplot(233), curves, delay, dimension)
        for place, size in (234, 2), (235, 3):
            axes = figure.add_subplot(place, projection="3d" if size == 3 else None)
            axes.plot(*_embedded(excerpt, size, delay).T, linewidth=0.5)
            names = zip("xyz", ("x(n)", "x(n + τ)", "x(n + 2τ)")[:size], strict=False)
            axes.set(title=f"Phase portrait, τ = {delay}", **{f"{k}label": v for k, v in names})
        _orders(figure.add_subplot(236), signal)


def _excerpt(source: StrPath, at_seconds: float | None) -> tuple[int, Floats]:
    size, hop, done = _EXCERPT_SAMPLES, _EXCERPT_SAMPLES // 4, 0
    held = np.empty(0, np.float32)
    best: tuple[float, int, Floats] | None = None
    for block in read_mono(source):
        held = np.concatenate((held, block))
        if len(held) >= size:
            windows = sliding_window_view(held, size)[::hop]
            starts = done + np.arange(len(windows)) * hop
            nearness = -np.abs(starts + size / 2 - (at_seconds or 0) * RATE)
            merits = windows.var(axis=1) if at_seconds is None else nearness
            if best is None or merits.max() > best[0]:
                best = merits.max(), starts[merits.argmax()], windows[merits.argmax()].copy()
            held, done = held[len(windows) * hop :], done + len(windows) * hop
    if best is None or (at_seconds is not None and best[0] < -size):
        raise AudioError(f"{source}: it is only {(done + len(held)) / RATE:.2f} s long")
    if not np.ptp(best[2]):
        raise AudioError(f"{source}: it is silent there")
    return best[1], best[2]


def _embedded(samples: Floats, dimension: int, delay: int) -> Floats:
    return sliding_window_view(samples, (dimension - 1) * delay + 1)[:, ::delay]


def _decibels(power: np.ndarray) -> np.ndarray:
    return np.asarray(10 * np.log10(np.maximum(power, 1e-14)))


def _power_spectrum(axes: Any, samples: Floats) -> None:
    power = np.abs(np.fft.rfft(samples * np.hanning(len(samples)))) ** 2
    axes.plot(np.fft.rfftfreq(len(samples), 1 / RATE), _decibels(power), linewidth=0.7)
    axes.set(title="Power spectrum (chaos: broad, not lines)", xlabel="Hz", ylabel="dB")


def _components(axes: Any, samples: Floats, delay: int) -> None:
    noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    for name, series in ("recording", samples), ("white noise", noise):
        variances = np.linalg.eigvalsh(np.cov(_embedded(series, _COMPONENTS, delay).T))[::-1]
        shares = np.log(np.maximum(variances / variances.sum(), 1e-12))
        axes.plot(np.arange(1, _COMPONENTS + 1), shares, ".-", label=name)
    title = "Principal components (chaos: a falling line)"
    axes.set(title=title, xlabel="component", ylabel="ln of its share", xticks=(1, 5, 10, 15, 20))
    axes.legend()


def _cc(axes: Any, curves: Floats, delay: int, dimension: int) -> None:
    mean, spread = curves
    for name, curve in ("mean S", mean), ("spread of S", spread), ("Scor", spread + np.abs(mean)):
        axes.plot(np.arange(1, len(curve) + 1), curve, ".-", label=name)
    axes.axvline(delay, color="0.6", zorder=0)
    axes.set(title=f"C-C method: τ = {delay}, m = {dimension}", xlabel="delay, samples")
    axes.legend()


def _orders(axes: Any, signal: Floats) -> None:
    start, bins = (len(signal) - frft.FRAME_SAMPLES) // 2, frft.FFT_SAMPLES // 2 + 1
    (best,) = frft.best_orders(signal, np.array([start], np.int64))
    orders, every_bin = np.array([*_ORDERS, best], np.float32), np.eye(bins, dtype=np.float32)
    starts = np.full(len(orders), start, np.int64)
    levels = _decibels(frft.band_powers(signal, starts, orders, frft.WINDOW, every_bin))
    names = [*(f"{order:g}" for order in _ORDERS), f"best: {best:.3f}"]
    offsets = 35 * np.arange(len(orders))
    axes.plot(np.linspace(0, RATE / 2, bins), levels.T - levels.mean() + offsets, linewidth=0.7)
    axes.set_yticks(offsets, names)
    axes.set(title="A frame's FrFT in dB, by order", xlabel="Hz", xlim=(0, 4000))
