"""Rosters, source notebooks, handouts, and the record that protects them."""

import shutil
from pathlib import Path

import nbformat
import pytest
from assignment_support import read_data, read_files, run_create, run_grade, write_source

from agreelib.course.assignment.files import create_file_name
from agreelib.course.assignment.roster import read_roster
from agreelib.course.assignment.source import read_assignment
from agreelib.course.assignment.variant import draw_variant

ROSTER = "id,name\n007,Student One\nb2,Student Two\n../../escape,=1+1\n"
SECRET = b"0123456789abcdef"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    directory = tmp_path_factory.mktemp("original")
    write_source(directory)
    assert run_create(directory, ROSTER) == 0
    return directory


@pytest.fixture
def directory(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_handouts_are_valid_and_hold_nothing_private(original):
    files = read_files(original / "hw-handout")
    assert len(files) == 6
    secret = (original / "agreelib-secret.txt").read_bytes().strip()
    for content in files.values():
        for text in (secret, b"PRIVATE", b"define_exercise", b"check_answer", b"median"):
            assert text not in content
    nbformat.validate(nbformat.read(original / "hw-handout/007/hw.ipynb", as_version=4))
    assert not read_data(original, "007").equals(read_data(original, "b2"))


def test_same_inputs_give_identical_files(original, directory):
    shutil.rmtree(directory / "hw-handout")
    (directory / "hw.record.json").unlink()
    assert run_create(directory, ROSTER) == 0
    assert read_files(directory) == read_files(original)


def test_adding_a_student_changes_no_other_file(original, directory):
    assert run_create(directory, ROSTER.replace("name\n", "name\nnew,\n")) == 0
    assert (
        read_files(directory / "hw-handout").items() > read_files(original / "hw-handout").items()
    )


def test_issued_ids_keep_the_zeros_that_a_spreadsheet_drops(original, directory):
    assert run_create(directory, ROSTER.replace("007", "7")) == 0
    assert read_files(directory / "hw-handout") == read_files(original / "hw-handout")
    assert read_files(directory)[Path("hw.record.json")].count(b'"007"') == 1


def test_output_has_the_delimiter_of_the_roster(directory):
    write_source(directory, "2 points", "2.5 points")
    assert run_create(directory, ROSTER.replace(",", ";")) == 0
    assert run_grade(directory) == 0
    assert b"007;Student One;missing;0;9,5;" in (directory / "hw-grades/grades.csv").read_bytes()
    assert b"007;Student One;Exercise 3;4;;" in (directory / "hw-grades/marks.csv").read_bytes()


def test_wrong_or_missing_secret_is_an_error(directory, capsys):
    (secret_path := directory / "agreelib-secret.txt").write_bytes(SECRET)
    assert run_grade(directory) == 1
    secret_path.unlink()
    assert (run_grade(directory), run_create(directory, ROSTER)) == (1, 1)
    assert capsys.readouterr().err.count("--secret") == 3
    assert not secret_path.exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("exponential(10", "exponential(11", "data"),
        ("x.mean()", "x.max()", "Exercise 1"),
        ("ddof=1", "ddof=2", "Exercise 2"),
    ],
)
def test_changed_source_is_an_error(directory, capsys, old, new, cause):
    write_source(directory, old, new)
    assert (run_grade(directory), run_create(directory, "id\nnew\n")) == (1, 1)
    assert [cause in line for line in capsys.readouterr().err.splitlines()] == [True, True]
    assert run_grade(directory, "--accept-changes") == (cause == "data")


def test_points_can_change_after_the_handout(directory):
    write_source(directory, "2 points", "2.5 points")
    assert run_grade(directory) == 0
    assert "9.5" in (directory / "hw-grades/grades.csv").read_text("utf-8")


def test_solution_that_fails_its_check_is_an_error(tmp_path, capsys):
    write_source(tmp_path, "center = data.x.mean()", "center = data.x.median()")
    assert run_create(tmp_path, ROSTER) == 1
    assert "Exercise 1" in capsys.readouterr().err
    assert not (tmp_path / "hw-handout").exists()


def test_draws_avoid_misconceptions_and_other_students(tmp_path):
    assignment = read_assignment(write_source(tmp_path, "tolerance=0.001", "tolerance=0.3"))
    variants = []
    for index in range(8):
        issued_values = [x.expected_values for x in variants]
        variants.append(draw_variant(assignment, SECRET, str(index), issued_values))
    assert any(variant.draw_index for variant in variants)
    for exercise in (variant.exercises["1"] for variant in variants):
        assert abs(exercise.expected - exercise.misconceptions["That is the median."]) > 0.6
        assert sum(abs(exercise.expected - x.expected_values["1"]) <= 0.3 for x in variants) == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("x.median()", "x.mean()", "That is the median"),
        ("expected=data.x.mean()", "expected=np.nan", "nan"),
        ("2 points", "two points", "two points"),
        ("Exercise 2", "Exercise 1", "Exercise 1"),
        ("ag.check_answer('1', center)", "ag.check_answer", "check_answer"),
        ("data.x.median()", "data.y", "AttributeError"),
    ],
)
def test_invalid_source_is_an_error(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        draw_variant(read_assignment(write_source(tmp_path, old, new)), SECRET, "a")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffID;Name\r\n007;Zoë Test\r\n;\r\n".encode(),
        "sep=;\nStudent_ID;First name;Last name\n007;Zoë;Test\n".encode("cp1252"),
        "name\tusername\nZoë Test\t 007 \n".encode("utf-16"),
        'Student,ID\n"Points Possible",\nZoë Test,007\n'.encode(),
    ],
)
def test_roster_formats(tmp_path, content):
    (path := tmp_path / "roster.csv").write_bytes(content)
    assert read_roster(path) == [("007", "Zoë Test")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\nA\na\n", "'a'"),
        ("id,name\n1,A\n,B\n", "row 3"),
        ("x\n1\n", "id"),
        ("id\n1.2E+11", "E"),
    ],
)
def test_invalid_roster_is_an_error(tmp_path, text, cause):
    (path := tmp_path / "roster.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_roster(path)


def test_file_names_are_single_distinct_components():
    ids = ["..", "../a", "..\\a", "/a", "C:a", "CON", "nul.txt", "a.", "李", "x" * 300]
    names = {create_file_name(student_id) for student_id in ids}
    assert len(names) == len(ids)
    assert all(x.replace("-", "").replace("_", "").isalnum() and 9 < len(x) < 60 for x in names)
