"""A DataFrame, read like a file: the same column names, checks and messages."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from idealview import limits
from idealview.arrays import Floats
from idealview.io.tables.cells import decimal_marks
from idealview.io.tables.reading import Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FrameTable(Table):
    """Its numbers are read as they are stored. Rows are numbered from 0."""

    frame: "pd.DataFrame" = field(kw_only=True)
    _texts: dict[int, list[str]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, frame: "pd.DataFrame", name: str = "The DataFrame") -> "FrameTable":
        return cls(Path(name), tuple(map(str, frame.columns)), [], None, frame=frame)

    def __len__(self) -> int:
        return len(self.frame)

    def row_number(self, index: int) -> int:
        return int(index)

    def is_numeric(self, name: str) -> bool:
        return self.frame.dtypes.iloc[self._index(name)].kind in "iuf"

    def text(self, name: str) -> list[str]:
        return self._text_at(self._index(name))

    def numbers(self, name: str, *, outcomes: bool = False) -> Floats:
        column = self.frame.iloc[:, self._index(name)]
        if self.is_numeric(name) or (outcomes and column.dtype.kind == "b"):
            values = column.to_numpy(float, na_value=np.nan, copy=True)
            sizes = np.abs(values[values != 0])
            if not ((sizes < 1 / limits.MAGNITUDE) | (sizes > limits.MAGNITUDE)).any():
                return values
        return super().numbers(name, outcomes=outcomes)  # which reads words, and names a bad cell

    def _text_at(self, index: int) -> list[str]:
        if index not in self._texts:
            column = self.frame.iloc[:, index]
            cells = column.astype(object).where(column.notna(), "")
            self._texts[index] = [str(cell).strip() for cell in cells]
        return self._texts[index]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        columns = map(self._text_at, range(len(self.columns)))
        return decimal_marks({cell for column in columns for cell in column})
