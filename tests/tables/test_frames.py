"""A DataFrame gives the numbers and the refusals of a file."""

import numpy as np
import pandas as pd
import pytest

from idealview import InputError
from idealview.io.tables.frames import FrameTable


@pytest.mark.parametrize(
    "column",
    [
        [1.234, None, 2],
        pd.array([1.234, None, 2], dtype="Float64"),
        pd.Categorical([1.234, None, 2]),
        ["1.234", "NA", " 2 "],
        [1.234, "", "200%"],
    ],
)
def test_numbers_are_read_however_they_are_stored(column):
    table = FrameTable.of(pd.DataFrame({"My_Level": column}))
    np.testing.assert_array_equal(table.numbers("my level"), [1.234, np.nan, 2])


def test_stored_numbers_are_copied_and_never_turned_to_text(monkeypatch):
    frame = pd.DataFrame({"x": [0.1, 0.2], "right": pd.array([True, None], dtype="boolean")})
    monkeypatch.setattr(FrameTable, "text", None)
    table = FrameTable.of(frame)
    table.numbers("x")[0] = 7
    assert table.numbers("x").tolist() == [0.1, 0.2]
    np.testing.assert_array_equal(table.numbers("right", outcomes=True), [1, np.nan])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1, np.inf], "row 1: 'inf' in column 'x' is not a plain number"),
        ([1, 1e300], "row 1: .* is not between"),
        ([True, False], "row 0: 'True' in column 'x' is not a plain number"),
        (["1,200", "3"], "row 0: .* could mean 1.2 or 1200"),
    ],
)
def test_a_bad_cell_is_named_by_its_position(column, message):
    with pytest.raises(InputError, match=f"The DataFrame, {message}"):
        FrameTable.of(pd.DataFrame({"x": column}, index=[10, 20])).numbers("x")
