"""What to recognise with: a model, and optionally a profile and a second pass."""

from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from emostream.audio.files import StrPath
from emostream.errors import needs_extra
from emostream.recognition.model import Model, load_model
from emostream.recognition.profile import Profile

if TYPE_CHECKING:
    from emostream.recognition.refiner import Refiner


class Options(TypedDict, total=False):
    """Keyword arguments of everything that recognises. Loaded objects can be shared."""

    model: StrPath | Model
    """`default`, `open`, or a model file."""
    profile: StrPath | Profile | None
    """A speaker's profile, from `calibrate`."""
    refine: "bool | StrPath | Refiner | None"
    """True for the second pass, or the folder or hub name of its encoder."""


class Parts(NamedTuple):
    """The options, loaded."""

    model: Model
    profile: Profile | None
    refine: "Refiner | None"

    def options(self) -> Options:
        """Return them as options that need no loading."""
        return Options(model=self.model, profile=self.profile, refine=self.refine)


def load_parts(**options: Unpack[Options]) -> Parts:
    """Load whatever is given by name, and check that the parts belong together."""
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    model = load_model(options.get("model", "default"))
    profile = options.get("profile")
    if profile is not None:
        profile = profile if isinstance(profile, Profile) else Profile.load(profile, model)
        profile.check(model)
    refine = options.get("refine")
    if not refine:
        return Parts(model, profile, None)
    with needs_extra("refine"):
        from emostream.recognition.refiner import Refiner
    if not isinstance(refine, Refiner):
        refine = Refiner(model, None if refine is True else refine)
    refine.check(model)
    return Parts(model, profile, refine)
