"""The names under which the evidence for a task's checks is stored, and which findings cite."""

STATEMENT = "problem_statement"
SPECIFICATION = "specification"
HINTS = "hints_text"
CREATED_AT = "created_at"
CUTOFF = "cutoff"
GOLD, TEST_PATCH = "patch", "test_patch"
"""These two are fields of the task, so they are cited and not stored again."""
