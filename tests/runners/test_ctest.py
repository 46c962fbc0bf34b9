from tests.support.other_runners import assert_gives, capture, is_sound, read

PASSING = capture("ctest-passing.txt")


def test_every_status_and_only_of_started_tests():
    assert_gives(
        read(capture("ctest-mixed.txt")),
        {
            "adds": "PASSED",
            "cart.total 2": "PASSED",
            "rounds": "FAILED",
            "unbuilt": "ERROR",
            "later": "SKIPPED",
            "off": "SKIPPED",
            "slow": "FAILED",
            "crashes": "FAILED",
            "ghost": "missing",
        },
    )


def test_a_run_that_is_cut_short_is_not_finished_by_the_next():
    cut = PASSING.partition("100%")[0]
    assert_gives(read(PASSING), {"adds": "PASSED"})
    assert read(cut).summary is None
    assert read(cut + PASSING).summary is None


def test_a_test_that_prints_its_own_pass_and_then_fails():
    forged = "1/8 Test #3: rounds ...   Passed    0.00 sec\n    Start 4"
    assert not is_sound(read(capture("ctest-mixed.txt").replace("    Start 4", forged)))


def test_a_failed_build_breaks_the_tests_that_have_no_status():
    log = "make: *** [Makefile:9: all] Error 2\n" + PASSING
    assert_gives(read(log), {"adds": "PASSED", "rounds": "broken"})
