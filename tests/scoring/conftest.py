import pytest

import auditor


@pytest.fixture
def score(benchmark):
    """Scores one patch in the local sandbox, with the controls waived."""
    benchmark.configure()

    def run(submitted, mode="reset", **row):
        benchmark.add(**row)
        auditor.score(
            tasks=benchmark.tasks,
            predictions=benchmark.predict(submitted),
            namespace="n",
            mode=mode,
            sandbox="local",
        )
        return auditor.cells("n")[0]

    return run
