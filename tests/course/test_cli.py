"""The ``agreelib course`` command, and the directory that it maintains."""

import errno
import json
import lzma
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from agreelib.course import cli, directory

CHAPTER = "01_reliability.ipynb"
SOLUTION = f"solutions/{CHAPTER}"
RELEASED_NOTEBOOKS = json.loads(
    lzma.decompress((ROOT / "tests/compatibility/notebooks_0.1.0.json.xz").read_bytes())
)


def read_notebooks(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*.ipynb")}


def write_notebook(path, cells, **cell_fields):
    cells = [{"cell_type": kind, "source": source, **cell_fields} for kind, source in cells]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": cells}), encoding="utf-8")


def run_course(*arguments):
    return cli.main(["course", *map(str, arguments), "--no-launch"])


def create_released_directory(root, include_solutions=True):
    """Create a course directory as release 0.1.0 did."""
    for name, cells in RELEASED_NOTEBOOKS.items():
        if include_solutions or not name.startswith("solutions/"):
            write_notebook(root / name, cells)


@pytest.fixture
def source(tmp_path, monkeypatch):
    """The package's notebooks: those of 0.1.0, with one chapter and its solution corrected."""
    create_released_directory(root := tmp_path / "source")
    for name in (CHAPTER, SOLUTION):
        write_notebook(root / name, [["code", f"# corrected {name}"]])
    monkeypatch.setattr(directory, "get_resource_path", lambda _: root)
    return root


@pytest.fixture
def course(tmp_path):
    return tmp_path / "course"


def test_every_notebook_is_copied(tmp_path):
    non_ascii_name = os.fsdecode("é".encode())  # as a shell passes it, in any locale
    assert run_course(course := tmp_path / "my term" / non_ascii_name) == 0
    originals = read_notebooks(ROOT / "notebooks").items()
    assert read_notebooks(course) == {k: v for k, v in originals if "checkpoints" not in k}


@pytest.mark.parametrize("has_manifest", [False, True])
def test_existing_directory_gains_the_glossary_and_primers(source, course, has_manifest):
    create_released_directory(course, include_solutions=False)
    if has_manifest:
        run_course(course)
    names = ["glossary.ipynb", "primers/delta_method.ipynb"]
    for name in names:
        write_notebook(source / name, [["markdown", name]])
    assert directory.sync_course(course).added == names
    assert {name: read_notebooks(source)[name] for name in names}.items() <= (
        read_notebooks(course).items()
    )
    assert directory.find_course_directory(course / "primers") == course


def test_path_outside_the_output_encoding_is_escaped(tmp_path):
    command = [sys.executable, "-m", "agreelib", "course", "Łukasz", "--no-launch"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "1"}
    assert rb"\u0141ukasz" in subprocess.check_output(command, cwd=tmp_path, env=environment)


def test_edited_file_is_kept_and_missing_file_is_added(source, course):
    run_course(course)
    (course / CHAPTER).write_bytes(b"my work")
    (course / SOLUTION).unlink()
    report = directory.sync_course(course, update=True)
    assert report == directory.SyncReport(include_solutions=True, added=[SOLUTION])
    assert read_notebooks(course) == read_notebooks(source) | {CHAPTER: b"my work"}


@pytest.mark.parametrize("manifest_state", ["intact", "deleted", "invalid"])
def test_no_solutions_persists_until_solutions_is_given(source, course, manifest_state):
    assert run_course(course, "--no-solutions") == 0
    if manifest_state == "deleted":
        (course / directory.MANIFEST_NAME).unlink()
    elif manifest_state == "invalid":
        (course / directory.MANIFEST_NAME).write_text("[")
    assert run_course(course) == run_course(course, "--update") == 0
    assert (course / CHAPTER).exists() and not (course / "solutions").exists()
    assert run_course(course, "--solutions") == 0
    assert read_notebooks(course) == read_notebooks(source)


@pytest.mark.parametrize("published_names", [[], [SOLUTION]])
def test_released_handout_gains_no_solutions(source, course, published_names):
    create_released_directory(course, include_solutions=False)
    for name in published_names:
        write_notebook(course / name, RELEASED_NOTEBOOKS[name])
    assert run_course(course) == run_course(course, "--update") == 0
    assert [x for x in read_notebooks(course) if x.startswith("solutions/")] == published_names


def test_no_solutions_fails_if_the_directory_has_solutions(source, course, capsys):
    run_course(course)
    assert run_course(course, "--no-solutions") == 1
    assert str(course / "solutions") in capsys.readouterr().err
    assert read_notebooks(course) == read_notebooks(source)


def test_stored_fingerprints_match_the_released_notebooks(course):
    create_released_directory(course)
    stored = json.loads((ROOT / "agreelib/course/fingerprints_0.1.0.json").read_bytes())
    assert stored == {
        x: directory.compute_fingerprint((course / x).read_bytes()) for x in RELEASED_NOTEBOOKS
    }


def test_released_chapter_that_was_only_run_is_offered_and_then_updated(source, course, capsys):
    create_released_directory(course)
    for name in (CHAPTER, cli.FIRST_CHAPTER):  # Jupyter saves lines, and appends an empty cell
        cells = [(kind, text.splitlines(True)) for kind, text in RELEASED_NOTEBOOKS[name]]
        write_notebook(course / name, [*cells, ("code", [])], outputs=["new"], execution_count=7)
    before = read_notebooks(course)
    assert run_course(course) == 0 and read_notebooks(course) == before
    output = capsys.readouterr().out
    assert CHAPTER in output and "--update" in output and cli.FIRST_CHAPTER not in output

    assert run_course(course, "--update") == 0
    updated = {name: (source / name).read_bytes() for name in (CHAPTER, SOLUTION)}
    backups = {f"previous/{name}": before[name] for name in updated}
    assert read_notebooks(course) == before | updated | backups
    assert directory.sync_course(course) == directory.SyncReport(include_solutions=True)


def test_update_writes_beside_an_edited_chapter_once(source, course):
    create_released_directory(course, include_solutions=False)
    write_notebook(course / CHAPTER, [*RELEASED_NOTEBOOKS[CHAPTER], ["markdown", "my answer"]])
    (course / "01_reliability_updated.ipynb").write_bytes(b"also my work")
    before = read_notebooks(course)
    assert directory.sync_course(course).outdated_edited == [CHAPTER]
    assert run_course(course, "--update") == run_course(course, "--update") == 0
    expected = before | {"01_reliability_updated_2.ipynb": (source / CHAPTER).read_bytes()}
    assert read_notebooks(course) == expected


def test_later_releases_are_recognised_from_the_manifest(source, course):
    run_course(course)
    versions = [(source / CHAPTER).read_bytes()]
    for release in ("second", "third"):
        write_notebook(source / CHAPTER, [["code", release]])
        versions.append((source / CHAPTER).read_bytes())
        assert directory.sync_course(course, update=True).outdated == [CHAPTER]
    notebooks = read_notebooks(course)
    names = [f"previous/{CHAPTER}", "previous/01_reliability_2.ipynb", CHAPTER]
    assert [notebooks[name] for name in names] == versions


@pytest.mark.parametrize("create", [run_course, create_released_directory])
@pytest.mark.parametrize("subdirectory", [".", "solutions", "my/data"])
def test_command_inside_a_course_opens_that_course(
    source, course, create, subdirectory, monkeypatch
):
    create(course)
    (course / subdirectory).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(course / subdirectory)
    before, launches = read_notebooks(course), []
    monkeypatch.setattr(cli, "launch_jupyterlab", lambda path, *_: launches.append(path))
    cli.main(["course"])
    assert launches == [course.resolve()] and read_notebooks(course) == before


def test_one_downloaded_chapter_is_not_a_course(source, course):
    course.mkdir()
    shutil.copy(source / CHAPTER, course)
    assert directory.find_course_directory(course) == course / "agreelib-course"


@pytest.mark.parametrize(
    "arguments",
    [
        ["--no-solution"],
        ["--no-sol"],
        ["--up"],
        ["-no-solutions"],
        ["no-solutions"],
        ["--allow-root"],
        ["--", "--no-solutions"],
    ],
)
def test_invalid_option_fails_before_copying(course, arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["course", str(course), "--no-launch", *arguments])
    assert arguments[-1] in capsys.readouterr().err.splitlines()[-1] and not course.exists()


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need privileges on Windows")
def test_nothing_is_written_through_a_symbolic_link(source, course):
    course.mkdir()
    (course / CHAPTER).symlink_to(course / "target")
    assert run_course(course, "--update") == 0 and not (course / "target").exists()


@pytest.mark.parametrize("name", ["file", "file/child"])
def test_path_that_is_not_a_directory_gives_a_one_line_error(tmp_path, name, capsys):
    (tmp_path / "file").write_bytes(b"kept")
    assert run_course(tmp_path / name) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert str(tmp_path / name) in line and (tmp_path / "file").read_bytes() == b"kept"


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="permissions are not enforced")
def test_read_only_directory_fails_only_if_notebooks_are_missing(source, course):
    course.mkdir(mode=0o500)
    assert run_course(course) == 1
    course.chmod(0o700)
    create_released_directory(course)
    course.chmod(0o500)
    assert run_course(course) == 0


def test_full_disk_leaves_no_truncated_notebook(source, course, monkeypatch, capsys):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def open_on_full_disk(path, mode="r", *arguments, open_path=Path.open, **options):
        file = open_path(path, mode, *arguments, **options)
        if mode == "xb":
            file.write = raise_disk_full
        return file

    monkeypatch.setattr(Path, "open", open_on_full_disk)
    assert run_course(course) == 1 and read_notebooks(course) == {}
    assert "No space left on device" in capsys.readouterr().err


def test_jupyterlab_receives_the_directory_and_its_arguments(source, tmp_path, monkeypatch):
    launches = []
    monkeypatch.setattr(cli, "launch_jupyterlab", lambda *call: launches.append(call) or 3)
    monkeypatch.chdir(tmp_path)
    assert cli.main(["course", "--", "--port", "8890"]) == 3
    assert launches == [
        (tmp_path.resolve() / "agreelib-course", cli.FIRST_CHAPTER, ["--port", "8890"])
    ]
