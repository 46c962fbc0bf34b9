from auditor.evidence.report import PASSED, Observation, plain_observation
from auditor.evidence.text import Cite


def test_a_plain_observation_has_every_default_of_the_class():
    given = ("test_adds", PASSED, "ok", Cite("log", 1, "test_adds ... ok"))
    assert plain_observation(*given) == Observation(*given)
    assert plain_observation(*given, ("adds",)) == Observation(*given, aliases=("adds",))
