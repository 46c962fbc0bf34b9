"""Each short log in `annotated` gives exactly the report that is written into it."""

import pytest

from tests.support.annotated_logs import FOLDER, annotate, logs_in


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(lines, id=f"{path.stem}: {title}")
        for path in sorted(FOLDER.glob("*.txt"))
        for title, lines in logs_in(path)
    ],
)
def test_a_log_is_read_as_annotated(lines):
    assert annotate(lines) == lines
