"""Profiles. One code path serves them all, and a profile is only a set of sizes."""

from dataclasses import dataclass

from gcsa_lite.errors import GcsaError


@dataclass(frozen=True, kw_only=True)
class Profile:
    """`tuned_layers` applies to notebook 07's model. Comparisons between methods keep the encoder frozen."""

    data: str
    layers: int
    tuned_layers: int
    epochs: int
    seeds: tuple[int, ...]


_PROFILES = {
    "sample": Profile(data="sample", layers=8, tuned_layers=0, epochs=12, seeds=(0, 1, 2)),
    "cpu": Profile(data="toxirewrite", layers=8, tuned_layers=0, epochs=8, seeds=(0, 1, 2)),
    "gpu": Profile(data="toxirewrite", layers=12, tuned_layers=11, epochs=8, seeds=(0, 1, 2)),
}


def get_profile(name: str) -> Profile:
    if name not in _PROFILES:
        raise GcsaError(f"there is no profile called {name!r}; choose from {', '.join(_PROFILES)}")
    return _PROFILES[name]
