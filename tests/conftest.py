"""Leaves long tests to the release build, and ends the run with one plain line of totals."""

import pytest

pytest.register_assert_rewrite("harness", "screen")

# Long runs through code that shorter tests take under the sanitizers. Each is a part of the paths
# and names of some tests.
LONG = (
    "aiming_test: a thousand solved shots",
    "carried_piles_test: a cart",
    "carried_piles_test: a damper",
    "carried_piles_test: a heap",
    "carried_piles_test: a hinged",
    "carried_piles_test: a lift keeps to 0",
    "carried_piles_test: a light turntable that",
    "carried_piles_test: a paddle",
    "carried_piles_test: a spring",
    "carried_piles_test: a truck",
    "chains_test: 10 kg at 300 m/s",
    "chains_test: 100 kg at 1000 m/s",
    "chains_test: a wrecking ball",
    "chains_test: bolas",
    "chains_test: planks that are tied",
    "cloth_energy_test",
    "conservation_test",
    "joint_loads_test: a ragdoll that clips a post",
    "joint_loads_test: hanging beads",
    "jolts_test: 410 by 1 by 1",
    "jolts_test: 441 crates",
    "jolts_test: a mesh of balls",
    "jolts_test: a ton that falls 0.2 m",
    "jolts_test: a ton in two halves",
    "jolts_test: a ton that falls 3 m",
    "jolts_test: a welded ton",
    "linkages_test",
    "machines_test",
    "lock_test: a heap stays in its plane",
    "nets_test: a cloth that falls on a table",
    "nets_test: a flag",
    "nets_test: a hammock bears a projectile",
    "nets_test: a hammock stops a projectile",
    "nets_test: a heavy ball in a hammock",
    "nets_test: a light dynamic ball",
    "nets_test: a loose net catches a ball",
    "nets_test: a loose net catches a projectile",
    "nets_test: a net of ball joints holds",
    "nets_test: a net of distance joints holds",
    "nets_test: a net of springs",
    "nets_test: a net of weld joints hangs",
    "nets_test: a net that is pulled",
    "nets_test: a spinning net of distance",
    "nets_test: a spinning net of weld",
    "nets_test: a weight that swings",
    "nets_test: bouncy balls of 0.02",
    "order_of_time_test: no brick leaves",
    "pressing_shots_test: a heavy shot and the chain",
    "pressing_shots_test: a slow piston pushes a crate",
    "ragdoll_test: a crowd that falls",
    "random_mechanisms_test",
    "resting_heaps_test",
    "rolling_test",
    "stacks_test",
    "structures_test: slabs that fall",
    "test_a_heap_repeats_without_avx2_and_on_other_threads[chains]",
    "test_a_heap_repeats_without_avx2_and_on_other_threads[jolts]",
    "test_any_tick_comes_back_within_any_budget[0]",
    "test_completion_offers",
    "test_convoy.py",
    "test_demolition_brings_down",
    "test_each_machine_keeps_its_energy",
    "test_pellets_that_are_wedged_in_a_pile",
    "test_pool_clears_a_rack",
    "test_random_calls_crash_nothing[2]",
    "test_random_calls_repeat_on_any_threads",
    "test_random_steps_edits_and_rewinds[4]",
    "test_soccer.py",
    "test_the_same_bits_on_any_thread_count_and_cpu",
    "test_unit[bodies_in_many_slabs",
    "test_unit[confinement_",
    "vehicle_test",
    "weld_loads_test: each column of 16",
)


def pytest_runtest_setup(item):
    from harness import SANITIZED  # Not before its assertions are to be rewritten.

    if SANITIZED and any(part in item.nodeid for part in LONG):
        pytest.skip("it runs in the release build")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, broken = (len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error"))
    reporter.write_line(f"{passed} passed, {failed + broken} failed")
