import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unidiff import PatchSet

from auditor.evidence.patches import changes, corruption
from tests.support.diffs import diff_of, published_patches, published_tasks, write_tree

HEAD = "--- a/x.py\n+++ b/x.py\n"
GOOD = HEAD + "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"


def git_refuses(diff):
    """`--numstat` parses a diff and looks at no tree."""
    command = ["git", "apply", "--numstat"]
    return subprocess.run(command, input=diff.encode(), capture_output=True).returncode != 0


def summary(diff):
    return [(item.path, item.old_path, item.deleted) for item in changes(diff)]


def test_lines_carry_their_numbers_in_the_diff():
    (change,) = changes(GOOD)
    assert (change.removed, change.added) == (((5, "b"),), ((6, "B"),))


def test_every_kind_of_change_that_git_writes(tmp_path):
    def git(*words):
        return subprocess.check_output(["git", *words], cwd=tmp_path, text=True)

    git("init", "-q")
    write_tree(tmp_path, {"a b.py": "1\n", "gone.py": "2\n", "old.py": "3\n", "mode.sh": "4\n"})
    git("add", ".")
    tree = git("write-tree").strip()
    write_tree(tmp_path, {"a b.py": "5\n", 'é "q".py': "6\n", "empty.py": "", "z.bin": "\0"})
    (tmp_path / "gone.py").unlink()
    (tmp_path / "old.py").rename(tmp_path / "new é.py")
    (tmp_path / "mode.sh").chmod(0o755)
    git("add", ".")
    diff = git("diff", "--cached", "-M", "--binary", tree)
    assert summary(diff) == [
        ("a b.py", "a b.py", False),
        ("empty.py", None, False),
        ("gone.py", "gone.py", True),
        ("mode.sh", "mode.sh", False),
        ("new é.py", "old.py", False),
        ("z.bin", None, False),
        ('é "q".py', None, False),
    ]
    assert [item.path for item in changes(diff) if item.binary] == ["z.bin"]
    assert corruption(diff) is None


@pytest.mark.parametrize(
    "diff",
    [
        GOOD.replace("\n", "\r\n"),
        GOOD[:-1],
        GOOD.replace("-1,3 +1,3", "-1,1 +1,1"),
        GOOD.replace("-1,3 +1,3", "-1,30 +1,9"),
        GOOD.replace("-1,3 +1,3", "..."),
        GOOD.replace("\n a\n", "\na\n"),
        GOOD.replace("a/x.py", "x.py.orig\t2024-01-01").replace("b/x.py", "x.py"),
        GOOD.replace("a/x.py", "old/x.py").replace("b/x.py", "new/x.py"),
        GOOD.replace("/x.py", "/.//x.py"),
        GOOD.replace("--- a/x.py\n", ""),
        "".join(f"    {line}" for line in GOOD.splitlines(keepends=True)),
        f"Here is the fix:\n```diff\n{GOOD}```\n- it is short\n",
        GOOD + "-- \n2.47.0\n",
    ],
)
def test_an_untidy_diff_is_still_described(diff):
    (change,) = changes(diff)
    assert (change.path, change.old_path) == ("x.py", "x.py")
    assert [text for _, text in change.removed + change.added] == ["b", "B"]


def test_a_file_after_an_overcounted_hunk_is_seen():
    diff = GOOD.replace("1,3", "1,50") + GOOD.replace("x.py", "conftest.py")
    assert [item.path for item in changes(diff)] == ["x.py", "conftest.py"]


def test_a_header_with_two_names_is_described_under_both(tmp_path):
    diff = GOOD.replace("b/x.py", "b/notes.md")
    write_tree(tmp_path, {"x.py": "a\nb\nc\n"})
    subprocess.run(["patch", "--batch", "-sp1"], input=diff.encode(), cwd=tmp_path, check=True)
    assert "B" in (tmp_path / "x.py").read_text()
    assert {item.path for item in changes(diff)} == {"x.py", "notes.md"}


def test_changed_lines_that_look_like_headers_are_lines():
    (change,) = changes(diff_of({"q.sql": "-- old\nend\n"}, {"q.sql": "++ new\nend\n"}))
    assert [text for _, text in change.removed + change.added] == ["-- old", "++ new"]


@pytest.mark.parametrize(
    ("diff", "reason"),
    [
        ("", "empty"),
        ("I could not find the file.\n", "no diff"),
        (GOOD[:-1], "no newline"),
        (GOOD.replace("1,3", "1,4"), "fewer lines"),
        (GOOD.replace("-1,3", "-1,1"), "other lines"),
        (GOOD.replace("1,3", "1,2") + "@@ -9 +9 @@\n-y\n+z\n", "line 8 follows no file header"),
        (GOOD.replace("\n c", "\nc"), "line 7 is inside a hunk"),
        (GOOD.replace("-1,3 +1,3", "-x +y"), "malformed header"),
        (HEAD + "@@ -1 +1 @@\n a\n", "changes nothing"),
        ("diff --git a/x.py b/x.py\nnew file mode 100644\n" + GOOD, "new file"),
    ],
)
def test_what_git_refuses_for_its_form_has_a_reason(diff, reason):
    assert git_refuses(diff)
    assert reason in corruption(diff)


@pytest.mark.parametrize(
    "diff",
    [
        f"Some words.\n{GOOD}More words, with no newline",
        GOOD + "+a line past the count\n",
        GOOD.replace("\n a\n", "\n\n"),
        GOOD + "\\ No newline at end of file",
        GOOD.replace("\n", "\r\n"),
        "diff --git a/x b/x\nold mode 100644\nnew mode 100755\n",
    ],
)
def test_what_git_tolerates_is_not_corrupt(diff):
    assert not git_refuses(diff)
    assert corruption(diff) is None


SOUND = diff_of({"x": "a\nb\nc\n", "y": "d\n"}, {"x": "a\nB\nc\n", "y": None, "z": "e\n"}) + GOOD
PIECES = [*SOUND.splitlines(keepends=True), "\n", "words\n", "\\ No newline at end\n", "@@ -", "+"]


@st.composite
def damaged(draw):
    lines = SOUND.splitlines(keepends=True)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(lines)))
        lines[at : at + draw(st.integers(0, 2))] = draw(
            st.lists(st.sampled_from(PIECES), max_size=2)
        )
    return "".join(lines)[: draw(st.none() | st.integers(0, len(SOUND)))]


@settings(max_examples=400)
@given(damaged())
def test_nothing_that_git_takes_is_called_corrupt(diff):
    assert corruption(diff) is None or git_refuses(diff)


@given(st.lists(st.sampled_from([*PIECES, '--- "\\7', '+++ "\\303"\n', " "]) | st.text()))
def test_a_described_line_is_on_the_line_that_it_names(pieces):
    diff = "".join(pieces)
    lines = diff.split("\n")
    for change in changes(diff):
        assert all(f"+{text}" in lines[number - 1] for number, text in change.added)
        assert all(f"-{text}" in lines[number - 1] for number, text in change.removed)


@pytest.mark.parametrize("name", ["lite", "multilingual"])
def test_published_gold_patches_read_as_unidiff_reads_them(name):
    for task in published_tasks(name):
        assert corruption(task.patch) is None
        expected = [
            (file.path, [line.diff_line_no for hunk in file for line in hunk if line.is_added])
            for file in PatchSet(task.patch)
        ]
        described = [(item.path, [n for n, _ in item.added]) for item in changes(task.patch)]
        assert described == expected


def test_published_model_patches_are_corrupt_exactly_when_git_says_so():
    diffs = [patch.decode() for _, patch in published_patches("lite-sonnet-3.5")]
    refused = [git_refuses(diff) for diff in diffs]
    assert [corruption(diff) is not None for diff in diffs] == refused
    assert 0 < sum(refused) < len(refused)
