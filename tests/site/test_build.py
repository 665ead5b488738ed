"""A small site, built with the project's settings and without the solutions."""

import json
import re
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest
from support import ROOT

pytest.importorskip("myst_nb", reason="the site dependency group is not installed")

CHAPTER = "01_reliability.ipynb"


def build_site(directory, *tags):
    command = [sys.executable, "-m", "sphinx", "-b", "html", "-W", "-q", "-c", ROOT / "docs"]
    command += [*(f"--tag={tag}" for tag in tags), directory, directory / "output"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Chapter 1, cut to its first explorer and its exercises, and its solutions."""
    directory = tmp_path_factory.mktemp("site")
    for name in ("agreelib", "data", "assignments"):
        shutil.copytree(
            ROOT / name, directory / name, ignore=shutil.ignore_patterns("*.pyc", "*.md")
        )
    (directory / "notebooks/solutions").mkdir(parents=True)
    shutil.copy(ROOT / "notebooks/solutions" / CHAPTER, directory / "notebooks/solutions")
    notebook = json.loads((ROOT / "notebooks" / CHAPTER).read_bytes())
    sources = ["".join(cell["source"]) for cell in notebook["cells"]]
    end = next(i for i, source in enumerate(sources) if "explore(" in source) + 1
    start = next(i for i, source in enumerate(sources) if source.startswith("## Exercises"))
    notebook["cells"] = notebook["cells"][:end] + notebook["cells"][start:-1]
    text = re.sub(r"\]\((?!solutions/)[\w/]+\.ipynb\)", "]", json.dumps(notebook))
    (directory / "notebooks" / CHAPTER).write_text(text)
    toctrees = (f"```{{toctree}}\n:glob:\n\n../notebooks/{x}*\n```\n" for x in ("solutions/", ""))
    (directory / "docs").mkdir()
    (directory / "docs/install.md").write_text("---\norphan: true\n---\n# Installing")
    (directory / "docs/index.md").write_text("# Index\n\n" + "\n".join(toctrees))
    process = build_site(directory, "no-solutions")
    assert process.returncode == 0, process.stderr
    return directory / "output"


def test_no_page_book_or_archive_has_a_solution(site):
    from pypdf import PdfReader

    cells = json.loads((ROOT / "notebooks/solutions" / CHAPTER).read_bytes())["cells"]
    solutions = ["".join(x["source"]) for x in cells if "solution" in x["metadata"].get("tags", ())]
    lines = [x for source in solutions for x in source.splitlines() if x.startswith("    return ")]
    texts = {"book": "".join(x.extract_text() for x in PdfReader(site / "agreelib.pdf").pages)}
    assert "Exercise 1.1" in texts["book"] and "Hint" in texts["book"]
    for path in site.glob("**/*"):
        if path.suffix in (".html", ".ipynb") or path.name == "searchindex.js":
            texts[path.name] = re.sub("</?span.*?>", "", path.read_text(encoding="utf-8"))
    with ZipFile(site / "agreelib-course.zip") as archive:
        assert not [x for x in archive.namelist() if re.search(r"solutions/|assignments/.*nb", x)]
        texts["archive"] = archive.read(f"agreelib/notebooks/{CHAPTER}").decode()
    assert lines and {"searchindex.js", CHAPTER} < set(texts)
    for name, text in texts.items():
        assert "solutions/" not in text and "Solution 1." not in text, name
        assert not [x for x in lines if "".join(x.split()) in "".join(text.split())], name


def test_archive_checks_answers_without_the_solutions(site, tmp_path):
    shutil.unpack_archive(site / "agreelib-course.zip", tmp_path)
    code = "import agreelib as ag; print(ag.__file__); ag.check_answer('1.1', -1)"
    process = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path / "agreelib", capture_output=True, text=True
    )
    assert str(tmp_path) in process.stdout and "1.1: incorrect" in process.stdout, process.stderr


def test_first_frame_has_the_stored_caption_and_every_frame_exists(site):
    directory = site / "_frames/notebooks" / CHAPTER.removesuffix(".ipynb")
    (explorer,) = json.loads((directory / "explorers.json").read_bytes())
    cells = json.loads((site / "notebooks" / CHAPTER).read_bytes())["cells"]
    texts = [
        "".join(x.get("data", {}).get("text/plain", ""))
        for c in cells
        for x in c.get("outputs", ())
    ]
    assert [x.partition("\n")[2] for x in texts if x.startswith("Sliders: ")] == [
        explorer["caption"]
    ]
    captions = json.loads((directory / "0/captions.js").read_text().partition(" = ")[2][:-1])
    assert len(captions) == len(list(directory.glob("0/*.webp"))) > 10


def test_unknown_tag_fails_the_build(tmp_path):
    process = build_site(tmp_path, "no-solution")
    assert process.returncode != 0 and "['no-solution']" in process.stderr
