"""Only what is ours and unchanged is replaced, locally and in an object store."""

import json
from contextlib import suppress
from itertools import count

import pytest
from pydantic import BaseModel

from drift_core.errors import DriftgateError, without_credentials
from drift_core.storage.folder import Folder
from drift_core.storage.publication import Publication


class Basis(BaseModel):
    edition: int


def edition(number):
    document = json.dumps({"lineage": {"edition": number}}).encode()
    return {"set/a.json": document, "set/b.csv": b"b%d" % number}, Basis(edition=number)


@pytest.fixture(params=["local", "memory"])
def files(request, tmp_path):
    folder = Folder("out" if request.param == "local" else f"memory://bucket/{tmp_path.name}")
    return Publication(folder, "set", ["set/b.csv", "set/c.csv", "set/a.json"], Basis)


def contents(files, subfolder=""):
    return {name: files.folder.read(name) for name in files.folder.files_under(subfolder) if ".lock" not in name}


def test_unchanged_files_are_replaced_and_withdrawn_without_a_trace(files, caplog):
    files.replace(*edition(1))
    files.replace(*edition(2))
    assert (contents(files, "set"), files.basis()) == edition(2)
    files.withdraw()
    assert (contents(files), files.basis(), caplog.text) == ({}, None, "")


def test_every_edit_is_kept_under_a_name_of_its_own(files, caplog):
    files.replace(*edition(1))
    for note, change in enumerate([lambda: files.add(*edition(1)), lambda: files.replace(*edition(2)), files.withdraw]):
        files.folder.write("set/b.csv", b"note %d" % note)
        change()
    kept = {"kept/set/b.csv": b"note 0", "kept/set/b-2.csv": b"note 1", "kept/set/b-3.csv": b"note 2"}
    assert contents(files) == kept
    assert all(name in caplog.text for name in kept)


def test_a_foreign_file_is_refused_before_any_change_and_outlives_a_withdrawal(files):
    files.replace(*edition(1))
    files.folder.write("set/c.csv", b"mine")
    before = contents(files)
    with pytest.raises(DriftgateError, match=r"c\.csv is in the way"):
        files.replace(edition(2)[0] | {"set/c.csv": b"ours"}, Basis(edition=2))
    assert contents(files) == before
    files.withdraw()
    assert contents(files) == {"set/c.csv": b"mine"}


@pytest.mark.parametrize("record", [None, b"{", b"[]", b'{"basis": {}, "hashes": 1}'])
def test_without_a_record_whatever_differs_is_kept(files, record):
    files.replace(*edition(1))
    files.folder.remove("store/written/set.json")
    if record:
        files.folder.write("store/written/set.json", record)
    assert files.basis() == Basis(edition=1)
    files.replace(edition(2)[0] | {"set/b.csv": b"b1"}, Basis(edition=2))
    assert contents(files, "kept") == {"kept/unchecked/set/a.json": edition(1)[0]["set/a.json"]}


def test_a_record_of_a_later_format_is_refused(files):
    files.folder.write("store/written/set.json", b'{"format_version": 2}')
    with pytest.raises(DriftgateError, match="Upgrade"):
        files.replace(*edition(1))


@pytest.mark.parametrize("change", ["add", "replace"])
def test_a_run_that_dies_at_any_write_leaves_no_file_unexplained(files, monkeypatch, change):
    write = Folder.write
    for fatal in range(6):
        files.replace(*edition(1))
        clean, writes = contents(files), count()

        def write_or_die(*arguments, fatal=fatal, writes=writes):
            if next(writes) == fatal:
                raise KeyboardInterrupt
            write(*arguments)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Folder, "write", write_or_die)
            getattr(files, change)(*edition(2))
        files.replace(*edition(1))
        assert (contents(files), contents(files, "kept")) == (clean, {})


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Can't open s3://key:se/cr@et@bucket/x: no", "Can't open s3://bucket/x: no"),
        ("https://token@host/a?sig=secret failed", "https://host/a failed"),
        ("/home/https:/user:secret@host/release", "/home/https:/host/release"),
        ("s3://bucket/a@b is fine, and so is me@example.org?", "s3://bucket/a@b is fine, and so is me@example.org?"),
    ],
)
def test_credentials_are_cut_from_urls(text, shown):
    assert without_credentials(text) == str(DriftgateError(text)) == shown
