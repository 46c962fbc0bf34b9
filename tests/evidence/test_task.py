import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from auditor.evidence.task import Mutant, Task

TEXT = st.text(max_size=8)
TASKS = st.builds(
    Task,
    id=TEXT,
    targets=st.none() | st.lists(TEXT).map(tuple),
    patch=TEXT,
    env=st.dictionaries(TEXT, TEXT),
    mutants=st.lists(st.builds(Mutant, TEXT, TEXT)).map(tuple),
)


@given(TASKS)
@example(Task("t", patch="".join(map(chr, range(0x2100))) + "\uffff\U0001f600"))
@example(Task("t", env={"\uffff": "", "\U0001f600": ""}))
def test_a_task_is_stored_as_canonical_json_so_no_library_can_change_its_revision(task):
    assert task.encoded == rfc8785.dumps(task.to_json())
    assert Task.decode(task.encoded) == task
