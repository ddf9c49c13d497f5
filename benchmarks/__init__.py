"""The scripts behind docs/performance.md."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
