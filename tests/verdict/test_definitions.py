"""Where a test patch shows that a listed test is defined."""

import pytest

from auditor.evidence.report import Cause
from auditor.runners.cargo import LATER_BINARIES
from auditor.verdict.definitions import Definitions
from tests.support.described_reports import broke, cited, report, seen, verdict
from tests.support.diffs import diff_of

STOPPED = broke(LATER_BINARIES, Cause.NOT_REACHED)
UNBUILT = broke(LATER_BINARIES)


def of(*scopes):
    return [seen(f"{scope}|a") for scope in scopes]


@pytest.mark.parametrize(
    ("runner", "items", "path", "scope"),
    [
        ("go", of("shop/old/tax", "shop/tax"), "tax/a_test.go", "shop/tax"),
        ("go", of("shop/syntax"), "tax/a_test.go", None),
        ("go", of("shop/tax"), "tax/a.go", None),
        ("go", [*of("a/shop/tax"), broke("a/shop")], "a_test.go", "a/shop"),
        ("go", of("shop", "shop2"), "a_test.go", None),
        ("go", [], "a_test.go", None),
        ("jest", of("web/a.js", "apps/web/a.js"), "apps/web/a.js", "apps/web/a.js"),
        ("jest", of("./a.js", "web/a.js"), "apps/web/a.js", "web/a.js"),
        ("jest", of("./a.js"), "web/a.js", "./a.js"),
        ("jest", of("/repo/web/a.js"), "web/a.js", "/repo/web/a.js"),
        ("jest", of("a.js"), "extra.js", None),
        ("cargo", of("big-cart"), "tests/big_cart.rs", "big-cart"),
        ("cargo", of("big_cart"), "shop/tests/big-cart/main.rs", "big_cart"),
        ("cargo", of("cart"), "tests/cart.txt", None),
        ("cargo", of("cart"), "cart/build.rs", None),
        ("cargo", [*of("cart"), STOPPED], "src/cart.rs", None),
        ("cargo", of("acme_old_tax", "acme_tax"), "tax/src/lib.rs", "acme_tax"),
        ("cargo", of("syntax"), "tax/src/lib.rs", None),
        ("cargo", [STOPPED], "tax/src/lib.rs", LATER_BINARIES),
        ("cargo", [UNBUILT], "tax/src/lib.rs", None),
        ("cargo", [UNBUILT], "tests/tax.rs", LATER_BINARIES),
        ("cargo", [seen("shop|tax::a"), STOPPED], "shop/tests/all/tax.rs", "shop"),
    ],
)
def test_the_package_binary_or_file_that_a_path_belongs_to(runner, items, path, scope):
    definitions = Definitions(diff_of({}, {path: "a\n"}), report(*items, runner=runner))
    assert list(definitions.changed) == ([scope] if scope else [])


PATHS = {"go": "tax/a_test.go", "cargo": "tests/tax/rates.rs", "jest": "tax"}
NESTED = "describe('vat', () => { it('adds', () => {}) })"


@pytest.mark.parametrize(
    ("runner", "source", "listed", "reported", "is_shown"),
    [
        ("go", "func TestA(", "TestA/x/y", "TestA/x/y", True),
        ("go", "func TestAB(", "TestA", "TestA", False),
        ("cargo", "fn adds(", "rates::tests::adds", "rates::tests::adds", True),
        ("cargo", "fn adds(", "vat::adds", "vat::adds", False),
        ("cargo", "mod vat { fn adds(", "vat::adds", "vat::adds", True),
        ("cargo", "fn adds(", "tests::test", "tests::test", False),
        ("jest", NESTED, "vat adds", "vat|adds", True),
        ("jest", NESTED, "vat > adds", "vat > adds", True),
        ("jest", NESTED, "cart adds", "cart|adds", False),
        ("jest", NESTED, "adds", "cart|adds", True),
        ("jest", NESTED, "adds", "add|adds", True),
    ],
)
def test_a_definition_needs_each_part_of_the_listed_name(
    runner, source, listed, reported, is_shown
):
    scope = "shop/tax" if runner == "go" else "tax"
    test = seen(f"{scope}|{reported}")
    definitions = Definitions(
        diff_of({}, {PATHS[runner]: f"{source}\n"}), report(test, runner=runner)
    )
    assert definitions.defining(listed, test) == ({scope} if is_shown else set())


def test_only_in_rust_is_a_folders_name_a_definition():
    test = seen("adds/tax.js|adds")
    patch = diff_of({}, {"adds/tax.js": "it('sums', go)\n"})
    assert Definitions(patch, report(test, runner="jest")).defining("adds", test) == set()


def test_a_test_that_the_patch_removes_is_not_defined_by_it():
    patch = diff_of({"tax": "it('adds', go)\n"}, {"tax": "it('sums', go)\n"})
    test = seen("tax|adds")
    assert Definitions(patch, report(test, runner="jest")).defining("adds", test) == set()


PASS, DOUBTED, NOT_BUILT = "all_passed", "possible_namesake", "collection_error"
ADDS = seen("cart.js|cart|adds", aliases=("adds", "cart adds"))
TAX = broke("tax.js")


@pytest.mark.parametrize(
    ("runner", "items", "listed", "changed", "reason"),
    [
        ("jest", [TAX], "adds", {}, DOUBTED),
        ("other", [TAX], "adds", {}, PASS),
        ("jest", [TAX], "cart adds", {}, PASS),
        ("jest", [TAX], "cart adds", {"tax.js": ""}, DOUBTED),
        ("jest", [TAX], "adds", {"cart.js": ""}, PASS),
        ("jest", [TAX], "adds", {"cart.js": "it('adds', go)", "tax.js": ""}, PASS),
        ("jest", [TAX], "adds", {"tax.js": "it('adds', go)"}, NOT_BUILT),
        ("jest", [TAX, seen("tax.js|sums")], "adds", {}, PASS),
        ("jest", [broke("tax.js", Cause.NOT_REACHED)], "adds", {}, DOUBTED),
        ("jest", [broke("tax.js", Cause.DIED)], "adds", {}, DOUBTED),
        ("jest", [broke("tax.js", Cause.DIED), seen("tax.js|sums")], "adds", {}, PASS),
        ("jest", [broke("tax.js", Cause.CUT_SHORT)], "adds", {}, PASS),
        ("jest", [seen("tax.js|sums")], "adds", {"tax.js": "it('adds', go)"}, DOUBTED),
        ("jest", [seen("tax.js|adds")], "adds", {"tax.js": "it('adds', go)"}, PASS),
        ("mocha", [seen("tax.js|sums")], "adds", {"tax.js": "it('adds', go)"}, PASS),
        ("mocha", [broke("tax")], "adds", {}, DOUBTED),
        ("mocha", [broke("tax")], "cart adds", {"tax": ""}, PASS),
        ("junit", [TAX], "adds", {}, DOUBTED),
        ("junit", [broke("shop.TaxTest")], "adds", {}, PASS),
    ],
)
def test_when_a_bare_title_may_mean_another_files_test(runner, items, listed, changed, reason):
    task = {"test_patch": diff_of({}, {path: f"{text};\n" for path, text in changed.items()})}
    assert verdict(report(ADDS, *items, runner=runner), [listed], task=task).reason == reason


@pytest.mark.parametrize(("listed", "reason"), [("adds", DOUBTED), ("shop|adds", PASS)])
def test_a_crate_that_does_not_compile_may_have_the_name_of_one_that_ran(listed, reason):
    said = report(seen("shop|adds", aliases=("adds",)), broke("shop"), runner="cargo")
    assert verdict(said, [listed]).reason == reason


def test_a_doubt_names_both_places_and_never_takes_back_a_failure():
    found = verdict(report(ADDS, TAX, runner="jest"), ["adds"])
    assert (found.category, cited(found)) == ("targets_not_observed", [ADDS.name, "broke tax.js"])
    assert f'{ADDS.name} passed, but the listed "adds" may mean a test of tax.js' in found.detail
    failed = seen(ADDS.name, "FAILED", aliases=ADDS.aliases)
    task = {"test_patch": diff_of({}, {"tax.js": "it('adds', go)\n"})}
    assert (
        verdict(report(failed, TAX, runner="jest"), ["adds"], task=task).reason == "target_failed"
    )


def test_a_pass_in_the_package_that_defines_the_test_is_no_namesakes():
    test = seen("shop/cart|TestA", aliases=("TestA",))
    said = report(test, broke("shop/cart", Cause.NOT_REACHED), runner="go")
    task = {"test_patch": diff_of({}, {"cart/a_test.go": "func TestA(\n"})}
    assert verdict(said, ["TestA"], task=task).targets == {"TestA": "PASSED"}
