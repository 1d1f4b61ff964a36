from dataclasses import dataclass

import pandas as pd
import pytest

from drift_core.storage.folder import Folder
from drift_core.storage.store import ArtifactStore, UnavailableError


@dataclass(frozen=True)
class Note:
    years: tuple[int, ...]
    text: str


@dataclass(frozen=True)
class Sheet:
    rows: pd.DataFrame
    note: Note


NOTE = Note((2021, 2022), "seal:" + "0" * 64)
SHEET = Sheet(pd.DataFrame({"name": ["São", None, NOTE.text], "n": pd.array([1, None, 3], "Int64")}), NOTE)


def store(stamp="one", location="out"):
    return ArtifactStore(Folder(location), "test", {"note": Note, "sheet": Sheet}, lambda *_: stamp)


@pytest.mark.parametrize("location", ["out", "memory://bucket/out"])
def test_values_come_back_as_they_went_in(location):
    kept = store(location=location)
    kept.save("note", None, NOTE)
    kept.save("sheet", "2022", SHEET)
    assert kept.load("note", None) == kept.load("sheet", "2022").note == NOTE
    pd.testing.assert_frame_equal(kept.load("sheet", "2022").rows, SHEET.rows)
    assert kept.folder.files_under("store/test") == ["store/test/note.json", "store/test/sheet/2022.parquet"]


def test_missing_and_stale_values_name_what_to_materialise():
    with pytest.raises(UnavailableError, match=r"not been built.*Materialise note for 2022 first"):
        store().load("note", "2022")
    store().save("note", "2022", NOTE)
    with pytest.raises(UnavailableError, match=r"stale.*Materialise note for 2022 first"):
        store("two").load("note", "2022")


@pytest.mark.parametrize(("asset", "value"), [("note", NOTE), ("sheet", SHEET)])
def test_any_changed_byte_or_cut_is_noticed(asset, value):
    kept = store()
    kept.save(asset, None, value)
    file = kept.folder.root / kept.path(asset, None)
    whole = file.read_bytes()
    for at in range(0, len(whole), 7):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            with pytest.raises(UnavailableError, match="damaged"):
                kept.load(asset, None)
