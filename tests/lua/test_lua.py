"""Runs each volley.test of the *_test.lua files here, as a test of its own."""

from pathlib import Path

import pytest

from harness import volley

LIMITS = ("--seconds", 600, "--script-timeout", 120)


def cases():
    for path in sorted(Path(__file__).parent.rglob("*_test.lua")):
        for name in volley("test", path, "--list", *LIMITS).stdout.splitlines():
            yield pytest.param(path, name, id=f"{path.stem}: {name}")


@pytest.mark.parametrize(("path", "name"), cases())
def test_lua(path, name):
    done = volley("test", path, f"--only={name}", *LIMITS)
    assert done.stdout.endswith(" passed, 0 failed\n")
