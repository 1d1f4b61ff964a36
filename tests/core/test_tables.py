import bz2
import csv
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from drift_core.errors import DriftgateError
from drift_core.tables import DecimalMark, Table, files, read_tables

NAN = np.nan


def numbers(cells, dtype="str", decimal=None, **options):
    rows = pd.DataFrame({"x": pd.array(cells, dtype=dtype)}, index=range(2, len(cells) + 2))
    return Table("f.csv", rows, {"x": "X"}, decimal=decimal).numbers("x", **options).tolist()


def read(content, name="f.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (table,) = read_tables(Path(name), ["name", "value"])
    return table


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["8.795", "1.5"], [8.795, 1.5]),
        (["8.795", "0.125"], [8.795, 0.125]),
        (["8.795", "1,5"], [8795, 1.5]),
        (["8.795", "1.234.567"], [8795, 1234567]),
        (["8,795", "1,234.50"], [8795, 1234.5]),
        (["R$\xa08.795,10", "-R$ 3,00", "(2,50)", "R$ -", "25,5%", "1 234,5"], [8795.1, -3, -2.5, 0, 25.5, 1234.5]),
        (["520870.000000000000000000", "1e3", "\N{MINUS SIGN}2"], [520870, 1000, -2]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["", "#N/D", "NULL", "-", "7"], [NAN, NAN, NAN, NAN, 7]),
    ],
)
def test_a_column_shows_its_own_decimal_mark(cells, expected):
    np.testing.assert_array_equal(numbers(cells), expected)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["12", "8.795"], "row 3, column X: '8.795' has two readings"),
        (["8,795"], "row 2, column X: '8,795' has two readings"),
        (["1.5", "2,5", "8.795"], "row 4, column X: '8.795' has two readings"),
        (["1", "1.2.3"], "row 3, column X: '1.2.3' is not a number"),
        (["1", "12,34,5"], "is not a number"),
        (["inf"], "is not a number"),
        (["1e999"], "is not a number"),
    ],
)
def test_what_cannot_be_known_is_refused_with_its_place(cells, cause):
    with pytest.raises(DriftgateError, match=cause):
        numbers(cells)


def test_a_count_or_a_stated_mark_settles_what_is_open():
    assert numbers(["22.516", "812"], are_whole=True) == [22516, 812]
    assert numbers(["8.795"], decimal=DecimalMark.COMMA) == [8795]
    assert numbers(["8.795", "1.5"], decimal=DecimalMark.COMMA) == [8.795, 1.5]
    assert numbers([8.795, "1,5"], dtype=object) == [8.795, 1.5]
    with pytest.raises(DriftgateError, match="two readings"):
        numbers([1.5, "8.795"], dtype=object)


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.booleans(), st.sampled_from(["", ","]))
def test_money_survives_either_convention(cents, is_brazilian, grouping):
    written = [f"{cent / 100:{grouping}.2f}" for cent in cents]
    written = [cell.translate(str.maketrans(",.", ".,")) for cell in written] if is_brazilian else written
    assert numbers(written) == [cent / 100 for cent in cents]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_file_as_people_save_it(encoding, separator):
    lines = [
        "Relatório, de 2023|",
        "",
        " NAME |Value|",
        'São João|"1,5"|',
        "||",
        "name|value",
        "Ipê| 2|",
        "Fonte: FNDE",
    ]
    table = read("\r\n".join(lines).replace("|", separator).encode(encoding))
    table.require_whole_rows()
    assert table.text("name").to_dict() == {4: "São João", 7: "Ipê"}
    assert table.numbers("value").tolist() == [1.5, 2]
    assert table.left_out == {"above the header": 2, "empty": 1, "repeats of the header": 1, "notes below the table": 1}


def test_every_sheet_of_a_workbook_is_read_or_named():
    book = Workbook()
    book.active.append(["Read me"])
    for title, value in (("2022", 8.795), ("2023", "R$ 1,50")):
        sheet = book.create_sheet(title)
        for row in ([], [None, "Name", "Value"], [None, 520870.0, value]):
            sheet.append(row)
    book.save("f.xlsx")
    tables = read_tables(Path("f.xlsx"), ["name", "value"])
    assert [(table.text("name")[3], table.numbers("value")[3]) for table in tables] == [
        ("520870", 8.795),
        ("520870", 1.5),
    ]
    assert "the sheet Sheet has no known column" in tables[0].notes[0]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "f.csv", "no header"),
        ("a,b\n1,2", "f.csv", "no header"),
        ("name,value\nx,1,5", "f.csv", "row 2: it has more fields"),
        ("name,value,other\nx,1,2\ny,1", "f.csv", "row 3: it has fewer fields"),
        ('name,value\n"x,1\ny,2', "f.csv", "Check the quotes"),
        ("name,value,Value\nx,1,2", "f.csv", "more than one column named value"),
        (b"\x81\x8d\x00\xff\x90" * 9, "f.csv", "no header"),
        ("name,value", "f.xlsx", "Can't read"),
        ("name,value", "f.parquet", "Can't read"),
        ("[1]", "f.json", "not an OData reply"),
        ('{"value": [', "f.json", "Can't read"),
    ],
)
def test_a_broken_file_names_its_cause(content, name, cause):
    with pytest.raises(DriftgateError, match=cause):
        read(content, name).require_whole_rows()


def test_a_file_past_the_limit_is_refused_unread():
    with Path("f.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(DriftgateError, match="the limit is 2,000,000,000"):
        read_tables(Path("f.csv"), ["name"])


@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress)])
def test_a_compressed_file_is_read_and_a_cut_one_refused(suffix, pack):
    assert read(pack(b"name,value\nx,1"), f"f.csv.{suffix}").text("name").tolist() == ["x"]
    with pytest.raises(DriftgateError, match="Can't read"):
        read(pack(b"name,value\nx,1")[:-6], f"f.csv.{suffix}")


def test_each_member_of_an_archive_is_read():
    with zipfile.ZipFile("f.zip", "w") as archive:
        for name in ("b.csv", "a.csv", "__MACOSX/._a.csv"):
            archive.writestr(name, f"name,value\n{name},1")
    assert [table.text("name")[2] for table in read_tables(Path("f.zip"), ["name"])] == ["a.csv", "b.csv"]


@given(
    st.lists(st.lists(st.text('ab é,;"\n', max_size=4), min_size=2, max_size=2), min_size=1),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_cells_come_back_as_pythons_own_writer_was_given_them(cells, quoting):
    csv.writer(text := io.StringIO(), quoting=quoting).writerows(
        [["id", "name", "value"], *([7, *row] for row in cells)]
    )
    table = read(text.getvalue())
    assert table.rows.fillna("").to_numpy().tolist() == [["7", *(cell.strip() for cell in row)] for row in cells]
    assert list(table.rows.index) == list(range(2, len(cells) + 2))


def test_a_total_and_a_hidden_sheet_are_counted_and_left_out():
    book = Workbook()
    book.create_sheet("Old").sheet_state = "hidden"
    for sheet in book:
        for row in (["Name", "Year", "Value"], ["x", 2024, 1], ["y", 2024, 2], ["Total", None, 3]):
            sheet.append(row)
    book.save("f.xlsx")
    (table,) = read_tables(Path("f.xlsx"), ["name", "value"])
    assert (len(table.rows), table.left_out, table.notes) == (2, {"a total": 1}, ("the hidden sheet Old was left out",))

    book.active["Z1048576"] = "x"
    book.save("f.xlsx")
    with pytest.raises(DriftgateError, match="a stray cell at Z1048576"):
        read_tables(Path("f.xlsx"), ["name"])
