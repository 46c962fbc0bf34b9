"""A traceback before any test is a setup error if it came from an import, and else a crash."""

import pytest

from tests.support.python_runners import judge, run

TARGETS = ["test_adds (test_shop.Cart)"]
DJANGO = b"Testing against Django installed in '/shop/django'\n"


@pytest.mark.parametrize(
    ("source", "shop", "expected"),
    [
        ("from shop import total", "", "setup_error"),
        ("import shop", "def (", "setup_error"),
        ("import shop", "1 / 0", "setup_error"),
        ("import shop", "raise KeyboardInterrupt", "aborted_runner"),
        ("import shop", "raise OSError(28, 'No space left on device')", "aborted_runner"),
        ("1 / 0", "", "aborted_runner"),
    ],
)
def test_a_script_that_dies_before_its_first_test(tmp_path, source, shop, expected):
    (output,) = run(tmp_path, source, "test_shop", {"shop.py": shop})
    assert judge(output, TARGETS).category == expected
    assert judge(DJANGO + output, TARGETS).category == expected


def test_an_import_error_after_a_test_began_is_a_crash(tmp_path):
    (output,) = run(tmp_path, "import absent", "test_shop")
    began = b"test_adds (test_shop.Cart) ... ok\n"
    assert judge(began + output, TARGETS).category == "aborted_runner"


@pytest.mark.parametrize(
    "said",
    [
        "ERROR: Error importing plugin \"till\": No module named 'till'",
        "Error: Cannot find module 'till'\nRequire stack:\n- /shop/cart.js\n\nNode.js v20.1.0",
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'till' imported from /shop/cart.mjs",
        "PHP Fatal error:  Uncaught Error: Failed opening required 'vendor/autoload.php'",
        "Error: Could not find or load main class org.junit.runner.JUnitCore",
        "./cart: error while loading shared libraries: libtill.so: cannot open shared object file",
    ],
)
def test_other_programs_that_stop_because_they_cannot_load_something(said):
    assert judge(f"{said}\n".encode(), TARGETS).category == "setup_error"


def test_only_the_last_traceback_says_why_the_process_ended():
    heading = 'Traceback (most recent call last):\n  File "run.py", line 1\n    go()\n'
    caught, fatal = (f"{heading}{error}: no\n".encode() for error in ("ImportError", "OSError"))
    assert judge(caught + fatal, TARGETS).category == "aborted_runner"
    assert judge(fatal + caught, TARGETS).category == "setup_error"


def test_an_import_error_after_one_of_djangos_tests_is_a_crash(tmp_path):
    (output,) = run(tmp_path, "import absent", "test_shop")
    began = DJANGO + b"test_adds (test_shop.Cart) ... ok\n"
    assert judge(began + output, TARGETS).category == "aborted_runner"


def test_a_module_that_was_missed_long_before_the_end_is_not_the_cause():
    said = b"Error: Cannot find module 'till'\n" + b"building\n" * 40
    assert judge(said, TARGETS).category != "setup_error"


def test_a_scripts_syntax_error_has_no_heading():
    said = b'  File "run.py", line 1\n    def (\n        ^\nSyntaxError: invalid syntax\n'
    assert judge(said, TARGETS).category == "setup_error"


def test_an_import_that_is_printed_below_the_exception_is_not_one_of_its_frames():
    said = 'Traceback (most recent call last):\n  File "run.py", line 1\n    go()\nOSError: no\n'
    assert judge(f"{said}    import shop\n".encode(), TARGETS).category == "aborted_runner"
