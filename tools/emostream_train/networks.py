"""The networks: causal convolutions over the planes, then an LSTM."""

import torch
from torch import Tensor, nn

from emostream.features.levels import PLANES, SIDE_WIDTH
from emostream.features.mfcc import BANDS
from emostream_train.recipe import Shape

ATTENTION_FLOOR = 0.01
SIDE_LIMIT = 4.0
"""Standardised side features are clipped here; digital silence would throw them far out."""


def halved_precision(network: nn.Module) -> torch.autocast:
    """Train in bfloat16, at twice the speed, on processors that have instructions for it."""
    native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=network.training and native)


class Trunk(nn.Module):
    """Planes (batch, 3, 2 × steps, 64) and side features to (batch, steps, width)."""

    def __init__(self, shape: Shape, *, takes_side: bool) -> None:
        super().__init__()
        self.shape = shape
        self.convolutions, self.norms = nn.ModuleList(), nn.ModuleList()
        channels, bands = PLANES, BANDS
        for layer in shape.convolutions:
            padding = (0, layer.kernel[1] // 2)
            self.convolutions.append(
                nn.Conv2d(channels, layer.channels, layer.kernel, layer.stride, padding, bias=False)
            )
            self.norms.append(nn.BatchNorm2d(layer.channels))
            channels, bands = layer.channels, bands // layer.stride[1]
        self.project = nn.Linear(channels * bands, shape.width)
        self.side = nn.Linear(SIDE_WIDTH, shape.width, bias=False) if takes_side else None
        self.side_mean = nn.Buffer(torch.zeros(SIDE_WIDTH))
        self.side_scale = nn.Buffer(torch.ones(SIDE_WIDTH))
        self.norm = nn.LayerNorm(shape.width)
        self.dropout = nn.Dropout(shape.dropout)
        self.lstms = nn.ModuleList(
            nn.LSTM(shape.width, shape.width, batch_first=True) for _ in range(shape.layers)
        )

    def hear(self, planes: Tensor, side: Tensor | None = None) -> Tensor:
        """Return the LSTM's input."""
        x = planes.contiguous(memory_format=torch.channels_last)
        parts = zip(self.shape.convolutions, self.convolutions, self.norms, strict=True)
        for layer, convolution, norm in parts:
            x = norm(convolution(nn.functional.pad(x, (0, 0, layer.history, 0)))).relu_()
        x = self.project(x.permute(0, 2, 3, 1).flatten(2))
        if self.side is not None and side is not None:
            standard = ((side - self.side_mean) * self.side_scale).clamp(-SIDE_LIMIT, SIDE_LIMIT)
            x = x + self.side(self.dropout(standard))
        return torch.relu(self.norm(x))

    def forward(self, planes: Tensor, side: Tensor | None = None) -> Tensor:
        """Each LSTM layer adds to its input."""
        with halved_precision(self):
            x = self.hear(planes, side)
            for lstm in self.lstms:
                x = x + lstm(self.dropout(x))[0]
        return x.float()


class SpeechNetwork(nn.Module):
    """One logit a step: is this speech?"""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.trunk = Trunk(shape, takes_side=False)
        self.head = nn.Linear(shape.width, 1)

    def forward(
        self, planes: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return logits (batch, steps, 1), and the state of the single LSTM layer."""
        x = self.trunk.hear(planes)
        (lstm,) = self.trunk.lstms
        y, following = lstm(self.trunk.dropout(x), state)
        return self.head(x + y), following


class EmotionNetwork(nn.Module):
    """Logits for the utterance so far, from a weighted running mean of the LSTM's steps."""

    def __init__(self, shape: Shape, labels: int, taught: int) -> None:
        super().__init__()
        self.trunk = Trunk(shape, takes_side=True)
        self.expand = nn.Linear(shape.width, 2 * shape.width)
        self.attend = nn.Linear(2 * shape.width, 1)
        self.head = nn.Linear(2 * shape.width, labels)
        # These two only learn from the teacher, and are not exported.
        self.frame_head = nn.Linear(shape.width, taught)
        self.clip_head = nn.Linear(2 * shape.width, taught)

    def forward(self, planes: Tensor, side: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return, for each step, the logits and the guesses at the teacher's frame and clip."""
        x = self.trunk(planes, side)
        pooled = self.pool(x)
        keep = self.trunk.dropout(torch.ones_like(pooled[:, :1]))
        return self.head(pooled * keep), self.frame_head(x), self.clip_head(pooled)

    def pool(self, x: Tensor) -> Tensor:
        """Return the head's input at each of the trunk's steps."""
        wide = torch.relu(self.expand(x))
        weights = torch.sigmoid(self.attend(wide)) + ATTENTION_FLOOR
        pooled: Tensor = (weights * wide).cumsum(1) / weights.cumsum(1)
        return pooled
