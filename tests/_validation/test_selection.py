"""`select_columns` returns the same table for equivalent files, and rejects misparsed ones."""

from io import StringIO

import pandas as pd
import pytest

import agreelib as ag

VALID_CSV = "id,age,q1,q2\n7,61,3,2\n9,48,,4\n12,55,5,5\n"
EXPECTED = pd.DataFrame({"q1": [3, None, 5], "q2": [2, 4, 5]}, pd.Index([7, 9, 12], name="id"))


def read_items(text, **options):
    return ag.select_columns(pd.read_csv(StringIO(text), **options), ["q1", "q2"], subject="id")


@pytest.mark.parametrize(
    "text",
    [
        VALID_CSV,
        VALID_CSV.upper(),
        VALID_CSV.replace("q1,", " q1\xa0,"),
        VALID_CSV.replace("\n9", "\n,,,\n\n9") + ", ,,\n",
        VALID_CSV.replace("\n", ",,\n"),
        "\ufeff" + VALID_CSV.replace("\n", "\r\n"),
    ],
)
def test_equivalent_files_give_the_same_table(text):
    pd.testing.assert_frame_equal(
        read_items(text), EXPECTED, check_dtype=False, check_index_type=False
    )


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (VALID_CSV.replace(",", ";"), "separator"),
        (VALID_CSV.replace(",", "\t"), "separator"),
        ("Audit, spring,,\n,,,\n" + VALID_CSV, "title above the header"),
        ("Audit\n" + VALID_CSV, "title above the header"),
        (VALID_CSV.replace("q2", "q3"), "'q2' matches none.*spelling"),
        (VALID_CSV.replace("q1,q2", "Q1, q1"), "matches 2"),
        (VALID_CSV.replace("\n", ",\n").replace("q2,", "q2"), "index_col=False"),
        (VALID_CSV + "7,61,3,2\n", "7 in row 3: an earlier row"),
        (VALID_CSV + ",164,8,11\n", "total or a note"),
        (VALID_CSV + "Total,164,,\n", "'Total'"),
    ],
)
def test_malformed_files_are_rejected(text, pattern):
    with pytest.raises(ValueError, match=pattern):
        read_items(text)


def test_subject_without_answers_is_counted_as_dropped():
    assert ag.cronbach_alpha(read_items(VALID_CSV + "13,70,,\n")).n_dropped == 1


def test_blank_text_becomes_nan():
    assert read_items(VALID_CSV.replace("48,,", "48, ,")).dropna().index.tolist() == [7, 12]


def test_thousands_points_are_rejected():
    text = "days;dose\n1.838;1.125\n403;2\n2.010;150.5\n177;100\n855;120\n1.603;200\n"
    for decimal in ".,":
        data = pd.read_csv(StringIO(text), sep=";", decimal=decimal)
        assert len(ag.select_columns(data, ["dose"])) == 6
        with pytest.raises(ValueError, match=r"'days' has 1.838.*thousands='.'"):
            ag.select_columns(data, ["days"])
    data = pd.read_csv(StringIO(text), sep=";", decimal=",", thousands=".")
    assert ag.select_columns(data, ["days"])["days"].max() == 2010


def test_exact_match_has_priority_and_input_is_unmodified():
    data = pd.DataFrame({"T": [1, 2], "t": [3, 4]})
    assert ag.select_columns(data, ["t"]).to_dict("list") == {"t": [3, 4]}
    assert list(data) == ["T", "t"]


def test_the_id_cannot_also_be_an_item():
    with pytest.raises(ValueError, match="each column once"):
        ag.select_columns(pd.read_csv(StringIO(VALID_CSV)), ["id", "q1"], subject="id")


def create_csv(row_count=12):
    return "id,note,q1,q2\n" + "".join(f"P{i},,{i % 5 + 1},{i % 4 + 1}\n" for i in range(row_count))


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (create_csv().replace("note", "q1"), "'q1.1'.*used twice"),
        (create_csv() + "Mittelwert,,3.1,2.5\n", "'Mittelwert'.*a total or a note"),
        (create_csv().replace("\n", "\nmax,,5,4\n", 1), "'max' in row 0"),
        (create_csv() + create_csv(0), "repeats its header.*row 12"),
        (create_csv().replace("P2,", 'P2,"big').replace("P6,", 'P6,2"'), "quotation mark"),
        (create_csv() + "P20,,98,3\n", "'q1' .*98.*from 1 to 5"),
        (create_csv() + "P20,,3,-99\n", "'q2' .*-99"),
        ("id,item,score\n1,q1,3\n1,q2,4\n2,q1,5\n", "'q1' .*pivot"),
        (VALID_CSV.replace("id", "name").replace("7", "David"), "spelling.*subject=None"),
    ],
)
def test_files_misparsed_without_an_error_are_rejected(text, pattern):
    with pytest.raises(ValueError, match=pattern):
        read_items(text)


def test_a_total_is_found_without_a_column_of_ids():
    data = pd.read_csv(StringIO(create_csv() + "Mean,,3.1,2.5\n"))
    with pytest.raises(ValueError, match="'Mean'"):
        ag.select_columns(data, ["q1", "q2"])
    assert len(ag.select_columns(data.assign(id="average"), ["q1", "q2"])) == 13


def test_valid_files_with_similar_patterns_are_accepted():
    assert len(read_items(create_csv() + "P20,,9,3\n")) == 13
    assert len(read_items(create_csv() + "P20,,8,3\nP21,,9,3\n")) == 14
    assert len(read_items(create_csv().replace("P2,", 'P2,"seen twice,\nonce, late\nby us"'))) == 12
    duplicated = pd.read_csv(StringIO(create_csv().replace("q2", "q1")))
    assert list(ag.select_columns(duplicated, ["q1", "q1.1"])) == ["q1", "q1.1"]


@pytest.mark.parametrize("name", ag.datasets.names())
def test_every_course_data_set_is_accepted(name):
    data = ag.datasets.load(name)
    assert ag.select_columns(data.reset_index(), list(data), subject=data.index.name).equals(data)
