"""Leaves long tests to the release build, and ends the run with one plain line of totals."""

import pytest

pytest.register_assert_rewrite("harness", "screen")

# Long runs that measure accuracy, through code that shorter tests take under the sanitizers. Each
# is a part of the names of some tests.
LONG = (
    "conservation_test",
    "random_mechanisms_test",
    "rolling_test",
    "stacks_test",
    "aiming_test: a thousand solved shots",
    "chains_test: bolas",
    "chains_test: 100 kg at 1000 m/s",
    "joint_loads_test: a ragdoll that clips a post",
    "joint_loads_test: hanging beads",
    "jolts_test: 441 crates",
    "jolts_test: a ton that falls 3 m",
    "lock_test: a heap stays in its plane",
    "nets_test: a hammock bears a projectile",
    "nets_test: a heavy ball in a hammock",
    "nets_test: a loose net catches a projectile",
    "nets_test: a net of distance joints holds",
    "nets_test: a net of springs keeps",
    "order_of_time_test: no brick leaves",
    "pressing_shots_test: a slow piston pushes a crate",
    "vehicle_test: it corners on rolling ground",
    "confinement_holds_in_a_turning_drum",
    "test_demolition_brings_down",
    "test_each_machine_keeps_its_energy",
    "test_leading_completes_clearly_more",
    "test_pool_clears_a_rack",
    "test_trying_passes_in_a_copy_completes",
)


def pytest_runtest_setup(item):
    from harness import SANITIZED  # Not before its assertions are to be rewritten.

    if SANITIZED and any(part in item.name for part in LONG):
        pytest.skip("it runs in the release build")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, broken = (len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error"))
    reporter.write_line(f"{passed} passed, {failed + broken} failed")
