"""The files that ``agreelib lecture`` writes, and its errors."""

import nbformat
import pytest

from agreelib.course.cli import main
from agreelib.course.lecture.files import find_chapter


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_edited_copy(source, target, old, new):
    text = source.read_text("utf-8")
    assert old in text
    target.write_text(text.replace(old, new), "utf-8")


def test_edited_lecture_is_kept_and_exported(tmp_path):
    assert main(["lecture", "4", "--no-launch"]) == 0
    path = tmp_path / "agreelib-lectures/04_kappa_lecture.ipynb"
    write_edited_copy(path, path, "## 4. Kappa", "## Week three")
    edited_content = path.read_bytes()
    assert main(["lecture", "4", "--no-launch"]) == main(["lecture", "04", "--html"]) == 0
    assert path.read_bytes() == edited_content
    assert "<h2>Week three</h2>" in path.with_suffix(".html").read_text("utf-8")


def test_unedited_lecture_follows_an_edited_chapter(tmp_path):
    chapter_path, lecture_path = tmp_path / "my κ.ipynb", tmp_path / "my κ_lecture.ipynb"
    for headline in ("First version", "Second version"):
        write_edited_copy(find_chapter("4"), chapter_path, "Is 65% agreement any good?", headline)
        assert main(["lecture", chapter_path.name, "--no-launch"]) == 0
        sources = [cell.source for cell in nbformat.read(lecture_path, as_version=4).cells]
        assert f"## {headline}" in sources
    assert main(["lecture", lecture_path.name, "--no-launch"]) == 0
    assert sorted(tmp_path.iterdir()) == sorted([chapter_path, lecture_path])


def test_edited_page_is_kept_and_unedited_page_is_replaced(tmp_path):
    arguments = ["lecture", "8", "--html", "--output-directory", "."]
    assert main(arguments) == 0
    (path,) = tmp_path.iterdir()
    write_edited_copy(path, path, "Ties are triangles", "Edited headline")
    assert main(arguments) == main(arguments) == 0
    assert "Edited headline" in path.read_text("utf-8")
    assert sorted(tmp_path.iterdir()) == [path, path.with_stem(f"{path.stem}_2")]


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"cells": [{}], "metadata": {}}'])
def test_invalid_notebook_is_reported_and_never_overwritten(tmp_path, capsys, content):
    (path := tmp_path / "04_kappa_lecture.ipynb").write_text(content)
    assert main(["lecture", "4", "--no-launch", "--output-directory", "."]) == 1
    assert path.name in capsys.readouterr().err
    assert path.read_text() == content


@pytest.mark.parametrize("argument", ["0", "99", "absent.ipynb"])
def test_unknown_chapter_is_reported_on_one_line(tmp_path, capsys, argument):
    assert main(["lecture", argument, "--html"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert argument in line and list(tmp_path.iterdir()) == []
