import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.datasets.predictions import Prediction, iter_predictions
from auditor.errors import InputError
from tests.support.corpus import shared


def load_predictions(source):
    return list(iter_predictions(source))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("predictions") / "preds.jsonl"

    def saved(*rows):
        lines = (r if isinstance(r, str) else json.dumps({"instance_id": "a", **r}) for r in rows)
        path.write_bytes("\n".join(lines).encode())
        return path

    return saved


def test_a_row_with_every_field(saved):
    row = {"Model_Name_Or_Path": "m", "model_patch": "é\r\n ", "attempt": "2.0", "tokens": 7}
    assert load_predictions(saved("", {**row, "cost": 0.5})) == [
        Prediction("a", "m", 2, "é\r\n ".encode(), 7, 0.5, "preds.jsonl line 2")
    ]


def test_null_is_an_empty_patch_and_an_absent_field_is_unknown(saved):
    path = saved({"model_patch": None}, {"model_patch": "", "attempt": 2}, {"attempt": 3})
    assert [p.patch for p in load_predictions(path)] == [b"", b"", None]


def test_a_task_file_is_not_taken_for_gold_predictions(saved):
    with pytest.raises(InputError, match="has a model_patch field"):
        load_predictions(saved({"patch": "gold"}))


@pytest.mark.parametrize("second", [{"model_patch": "x\n"}, {"model_patch": None}, {}])
def test_two_predictions_for_one_cell_are_refused(saved, second):
    with pytest.raises(InputError, match=r"preds\.jsonl line 1 and preds\.jsonl line 2"):
        load_predictions(saved({"model_patch": "x"}, second))


def test_the_last_of_two_equal_keys_does_not_win(saved):
    with pytest.raises(InputError, match="different patches"):
        load_predictions(saved('{"a": {"model_patch": "x"}, "a": {"model_patch": "y"}}'))
    with pytest.raises(InputError, match="given twice"):
        load_predictions(saved('{"instance_id": "a", "model_patch": "x", "model_patch": "y"}'))


def test_a_repeat_counts_once_and_another_model_counts_apart(saved):
    path = saved({"model_patch": "x"}, {"model_patch": "x"}, {"model_patch": "y", "model": "m"})
    assert [(p.model, p.patch) for p in load_predictions(path)] == [("", b"x"), ("m", b"y")]


def test_rows_come_before_the_rest_is_read(saved):
    stream = iter_predictions(saved({"model_patch": "x"}, "broken"))
    assert next(stream).patch == b"x"
    with pytest.raises(InputError, match="line 2 is not valid JSON"):
        next(stream)


def test_bytes_that_were_never_utf8_come_back(saved):
    assert load_predictions(saved({"model_patch": "caf\udce9"}))[0].patch == b"caf\xe9"


@given(st.text(st.sampled_from('a\r\n",;\t \0é')))
def test_a_patch_keeps_its_exact_bytes_in_a_table(saved, body):
    sink = io.StringIO(newline="")
    csv.writer(sink).writerows([("instance_id", "model_patch"), ("a", "diff\n" + body)])
    assert load_predictions(saved(sink.getvalue()))[0].patch == f"diff\n{body}".encode()


def test_a_table_with_nothing_but_crlf_is_not_guessed_at(saved):
    with pytest.raises(InputError, match="CRLF line ends"):
        load_predictions(saved('instance_id,model_patch\r\na,"diff\r\n+x\r\n"\r\n'))


@pytest.mark.parametrize(
    ("field", "value", "number"),
    [
        ("cost", "0,125", 0.125),
        ("cost", "1,234.5", 1234.5),
        ("cost", "", None),
        ("tokens", "12,345", 12345),
        ("tokens", {"input": 1}, None),
    ],
)
def test_numbers_as_spreadsheets_save_them(saved, field, value, number):
    assert getattr(load_predictions(saved({"model_patch": "", field: value}))[0], field) == number


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("cost", "1,234"),
        ("cost", -1),
        ("tokens", 1.5),
        ("tokens", "12.000"),
        ("tokens", 10**400),
        ("attempt", 0),
    ],
)
def test_an_unclear_number_is_refused(saved, field, value):
    with pytest.raises(InputError, match=f"line 1: {field} is"):
        load_predictions(saved({"model_patch": "", field: value}))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_predictions(tmp_path / "absent.json")
    with pytest.raises(InputError, match="is a folder"):
        load_predictions(tmp_path)


def test_published_predictions_differ_as_they_are_known_to():
    scored, edited, raw = (
        {p.task: p.patch for p in load_predictions(shared(f"corpus/predictions/{name}.jsonl.gz"))}
        for name in (f"lite-sonnet-4.5.{version}" for version in ("scored", "edited-later", "raw"))
    )
    assert (len(scored), list(scored.values()).count(b"")) == (300, 39)
    assert len(edited.items() - scored.items()) == 2
    assert len(raw.items() - scored.items()) == 260
