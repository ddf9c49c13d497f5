"""The part of a view that is worth searching again, after a search found no face."""

import cv2
import numpy as np

FULL_SEARCH_FRAMES = 15
"""The whole view is searched this often whatever has changed, as a faint face can be missed once."""
_CELL_PX = 8
_CHANGED_LEVELS = 8
"""The change in a cell's mean grey level that sensor noise does not explain."""
_MARGIN_CELLS = 5

Area = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


class SearchArea:
    """A face can only have appeared where the picture has changed since it was last searched."""

    def __init__(self) -> None:
        self._searched: np.ndarray = np.empty(0, np.uint8)
        self._frames = 0

    def reset(self) -> None:
        """Make the next search a full one."""
        self._frames = 0

    def next(self, view: np.ndarray) -> Area | None:
        """Where to search this RGB view, or None if nothing has changed."""
        grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
        cells = cv2.resize(grey, None, fx=1 / _CELL_PX, fy=1 / _CELL_PX, interpolation=cv2.INTER_AREA)
        full = self._frames % FULL_SEARCH_FRAMES == 0 or cells.shape != self._searched.shape
        self._frames += 1
        if full:
            self._searched = cells
            return 0, 0, view.shape[1], view.shape[0]
        changed = cv2.absdiff(cells, self._searched) > _CHANGED_LEVELS
        x, y, width, height = cv2.boundingRect(changed.astype(np.uint8))
        if not width:
            return None
        self._searched[y : y + height, x : x + width] = cells[y : y + height, x : x + width]
        left, top = (max(0, start - _MARGIN_CELLS) * _CELL_PX for start in (x, y))
        right, bottom = ((end + _MARGIN_CELLS) * _CELL_PX for end in (x + width, y + height))
        return left, top, right, bottom
