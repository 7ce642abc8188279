"""Find sensitive words in Chinese text, by lookup or with a graph convolutional model."""

from gcsa_lite.detector import Detector
from gcsa_lite.errors import GcsaError

__all__ = ["Detector", "GcsaError"]
__version__ = "0.1.0"
