import pytest

from tests.compatibility.released import FORMAT_1, copy_inputs, copy_ledger


@pytest.fixture
def released_inputs(home):
    """A working folder with the files that the first release's commands read, and no ledger."""
    copy_inputs(FORMAT_1, home)
    return home


@pytest.fixture
def released_ledger(released_inputs):
    """The path of a copy of the first release's ledger, in the working folder's default place."""
    return copy_ledger(FORMAT_1, released_inputs)
