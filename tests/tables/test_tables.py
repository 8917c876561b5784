import numpy as np
import openpyxl
import pandas as pd
import pytest

from idealview.errors import InputError
from idealview.io.tables import read_numbers, read_table, write_table


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "id,level,ok\n007,0.5,1\n008,-1.125,0\n",
        "id;level;ok\n007;0,5;1\n008;-1,125;0\n",
        'id,level,ok\n007,"0,5",1\n008,"-1,125",0\n',
        "ID\tLevel\tOK\r007\t5E-1\tTRUE\r008\t−1.125\tFALSE\r",
        "\ufeff id , level , ok ,\r\n\r\n 007 , .5 , yes ,\r\n,,,\r\n 008 , -1.125 , No ,\r\n",
        "Pilot, day 2, left eye, no feedback\nRun by,the lab\n\n"
        "id;level;ok\n007;50%;Correct\n008;-1,1250;wrong",
        "sep=;\nid;level;ok\n007;0,5;1\nid;level;ok\n008;-1,125;0\nTotal;-0,625;1\n",
        ",id,level,ok\n0,007,0.5,1.0\n1,008,-1.125,0.0\n",
        "id   level  ok\n007    0.5   1\n008 -1.125   0\n",
    ],
)
@pytest.mark.parametrize("expect", [(), ("level", "ok")])
def test_a_table_reads_the_same_however_it_was_saved(saved, text, expect):
    table = read_table(saved(text), expect)
    assert table.text("id") == ["007", "008"]
    assert table.numbers("level").tolist() == [0.5, -1.125]
    assert table.numbers("ok", outcomes=True).tolist() == [1, 0]


def test_empty_cells_are_nan_and_exact_names_come_first(saved):
    table = read_table(saved("N,n\n1,NA\n2,None\n3\n"))
    assert table.numbers("N").tolist() == [1, 2, 3]
    assert np.isnan(table.numbers("n")).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", r"table\.csv: there is no column 'x'. The columns are: a, b"),
        ("Title\n\nx,b\n1,2\n\nabout 3,4\n", "row 6: 'about 3' in column 'x'"),
        ("x,b\n1,2\ninf,4\n", "row 3: 'inf'"),
        ("x,b\n1e999,2\n", "row 2: '1e999'"),
        ("x,b\n1e-300,2\n", "row 2: '1e-300' .* not between 1e-50 and 1e.50"),
        ("x,b\n1_0,2\n", "row 2: '1_0'"),
        ("x,b\n0,5,2\n", "row 2: there are 3 cells under a header of 2"),
        ('x,b\n"1,200",0.5\n', "could mean 1.2 or 1200"),
        ("x;b\n1.200;0,5\n", "could mean 1.2 or 1200"),
        ("x,x\n1,2\n", "2 columns are named 'x'"),
        ('x,b\n1,"open\n2,c\n3,d\n', "row 2: .*quote"),
        ("x,b\n", "no rows below the header"),
        ("", "empty"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text)).numbers("x")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_named(saved, encoding):
    with pytest.raises(InputError, match="UTF-8"):
        read_table(saved("größe,b\n1,2\n", encoding=encoding))


def test_the_sheet_that_has_the_columns_is_read(tmp_path):
    rows = [["Pilot"], [], [None, "level", "ok"], [None, 1.125, True], [None, "0,5", False]]
    path = workbook(tmp_path / "t.xlsx", notes=[["a", "b", "c"], [1, 2, 3]], data=rows)
    table = read_table(path, ["level"])
    assert table.numbers("level").tolist() == [1.125, 0.5]
    assert table.numbers("ok", outcomes=True).tolist() == [1, 0]


def test_rival_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "t.xlsx", one=[["x"], [1]], two=[["x"], [2]])
    with pytest.raises(InputError, match="one, two"):
        read_table(path, ["x"])
    assert read_table(path, sheet="two").numbers("x").tolist() == [2]


def test_text_named_xlsx_is_refused(saved):
    with pytest.raises(InputError, match="not an xlsx"):
        read_table(saved("x\n1\n", "t.xlsx"))


@pytest.mark.parametrize(
    "text",
    [
        "1,2.5,3\n-4,5,6\n",
        "x,y,z\n1,2.5,3\n-4,5,6\n",
        "Wire 3\nvertex,Z (deg),Y (deg),X (deg)\n0,3,2.5,1\n1,6,5,-4\n",
        "1;2,5;3\n-4;5;6\n",
        "1, 2.5, 3,\n-4, 5, 6,\n",
        "# made 2 May\n# x y z\n 1.0e+00  2.5 3\n-4\t5 6\n",
        "a,b,c\n1,2.5,3\n-4,5,6\n",
    ],
)
def test_numbers_read_the_same_with_or_without_a_header(saved, text):
    assert read_numbers(saved(text)).tolist() == [[1, 2.5, 3], [-4, 5, 6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5\n", "row 2: there are 2 values where 3 belong"),
        ("1,2\n4,5,6\n", "row 1"),
        ("0,1,2,3\n1,4,5,6\n", "row 1: there are 4 values"),
        ("1,two,3\n4,5,6\n", "row 1: 'two'"),
        ("nan,nan,nan\n4,5,6\n", "row 1: 'nan'"),
        ("x,y,z\n1,2,3\n4,nan,6\n", "row 3: 'nan' in column 'y'"),
        ("#DIV/0!,2,3\n4,5,6\n", "row 1: '#DIV/0!'"),
        ("x,y,z\n", "no numbers"),
    ],
)
def test_bad_rows_of_numbers_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_numbers(saved(text))


LABELS = ["=1+1", "+cmd", "-x", "@SUM(A1)", "007", "a,b\rc"]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.xlsx"])
def test_what_we_write_we_read_back(tmp_path, name):
    values = [-1.5, 1e-40, np.nan, 1 / 3, 2.125, 3]
    write_table(pd.DataFrame({"=who": LABELS, "value": values}), tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.text("=who")[:-1] == LABELS[:-1]
    assert table.numbers("value") == pytest.approx(values, nan_ok=True)


def test_no_label_is_a_formula_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"who": LABELS, "value": -1.5})
    write_table(frame, tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text(encoding="utf-8").splitlines()
    assert lines[1:5] == [f"'{label},-1.5" for label in LABELS[:4]]
    write_table(frame, tmp_path / "t.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.rows)[1:]
    assert {tuple(cell.data_type for cell in row) for row in rows} == {("s", "n")}
