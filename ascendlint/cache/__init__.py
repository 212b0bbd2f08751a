"""What earlier runs found, as plain data. Losing any of it costs only time."""

from ascendlint.cache.files import KnownFiles
from ascendlint.cache.results import Results
from ascendlint.cache.stamps import Stamp
from ascendlint.cache.store import Store, default_folder
from ascendlint.cache.walks import known_walk

__all__ = ["KnownFiles", "Results", "Stamp", "Store", "default_folder", "known_walk"]
