import math

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from auditor.evidence.digest import canonical

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(1 - 2**53, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12
)


@given(VALUES)
def test_another_implementation_of_the_standard_gives_the_same_bytes(value):
    assert canonical(value) == rfc8785.dumps(value)


@pytest.mark.parametrize(
    ("value", "encoded"),
    [
        ({"\uffff": 1, "\U00010000": 2}, '{"\U00010000":2,"\uffff":1}'),
        ((2.0, -0.0, 1e21, 1e20, 1e-6, 1e-7), "[2,0,1e+21,100000000000000000000,0.000001,1e-7]"),
        ("\x7f\x1f\n/\u2028", '"\x7f\\u001f\\n/\u2028"'),
    ],
)
def test_keys_numbers_and_escapes_follow_the_standard(value, encoded):
    assert canonical(value) == encoded.encode()


@pytest.mark.parametrize("value", [math.nan, math.inf, 10**400, "\udc80", {"\udc80": 1}])
def test_what_json_cannot_hold_is_a_value_error(value):
    with pytest.raises(ValueError, match=r"Invalid JSON number|too large|surrogates"):
        canonical([value])
