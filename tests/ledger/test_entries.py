import json

from hypothesis import example, given
from hypothesis import strategies as st

from auditor.evidence.text import Cite
from auditor.evidence.verdict import Category, Verdict
from auditor.ledger.entries import encode_verdict


@given(st.text(), st.dictionaries(st.text(max_size=3), st.just("PASSED")))
@example("".join(map(chr, range(127))), {})
@example("\x7f", {})
@example("\ud800", {})
def test_a_verdicts_bytes_do_not_depend_on_which_library_wrote_them(text, targets):
    verdict = Verdict(Category.SUITE_PASS, "r", text, (Cite("f", 1, text),), targets=targets)
    expected = json.dumps(verdict.to_json(), separators=(",", ":"), sort_keys=True)
    assert encode_verdict(verdict) == expected.encode()
