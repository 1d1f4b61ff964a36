import subprocess

from drift_core.storage.lineage import _checkout_commit


def git(*arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def test_the_commit_is_marked_only_when_the_packages_are_modified(tmp_path):
    source = tmp_path / "drift_core" / "code.py"
    source.parent.mkdir()
    source.write_text("one")
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    (tmp_path / "notes.txt").write_text("not source")
    assert _checkout_commit(tmp_path) == git("rev-parse", "HEAD")
    source.write_text("two")
    assert _checkout_commit(tmp_path) == git("rev-parse", "HEAD") + "+modified"


def test_a_copy_installed_inside_another_repository_does_not_take_its_commit(tmp_path):
    git("init")
    git("commit", "--allow-empty", "-m", "Somebody else's")
    (tmp_path / "site-packages").mkdir()
    assert _checkout_commit(tmp_path / "site-packages") is None
