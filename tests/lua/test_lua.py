"""Runs each volley.test of the *_test.lua files here, as a test of its own."""

from pathlib import Path

import pytest

from harness import SANITIZED, volley

LIMITS = ("--seconds", 600, "--script-timeout", 120)
# Long runs that measure accuracy, through code that shorter tests take under the sanitizers.
LONG = (
    "conservation_test",
    "random_mechanisms_test",
    "rolling_test",
    "stacks_test",
    "nets_test: a heavy ball in a hammock",
    "nets_test: a loose net catches a projectile",
    "nets_test: a net of distance joints holds",
    "jolts_test: a ton that falls 3 m",
)


def cases():
    for path in sorted(Path(__file__).parent.rglob("*_test.lua")):
        for name in volley("test", path, "--list", *LIMITS).stdout.splitlines():
            yield pytest.param(path, name, id=f"{path.stem}: {name}")


@pytest.mark.parametrize(("path", "name"), cases())
def test_lua(path, name):
    if SANITIZED and f"{path.stem}: {name}".startswith(LONG):
        pytest.skip("it runs in the release build")
    done = volley("test", path, f"--only={name}", *LIMITS)
    assert done.stdout.endswith(" passed, 0 failed\n")
