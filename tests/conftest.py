import os

from hypothesis import settings

from crossbayes.utils.environment import THREAD_COUNT_VARIABLES

# As in a job. With tests side by side, BLAS threads make small matrices many times slower.
os.environ.update(dict.fromkeys(THREAD_COUNT_VARIABLES, "1"))
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_sessionfinish(session):
    """A skip would hide a missing engine, so it fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        session.exitstatus = 1
