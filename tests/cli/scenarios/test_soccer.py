"""The soccer scenario and its mods, through the real binary."""

import json
import sys
import zlib

import pytest
from PIL import Image

from harness import ROOT, run, volley, write
from screen import places

pytest_plugins = ["screen"]

SOCCER = ROOT / "scripts/scenarios/soccer"
BALL = 'volley.entities("ball")[1]'


def play(tmp_path, seconds, *options):
    stats = tmp_path / "stats.json"
    done = volley("run", "soccer", "--headless", "--seconds", seconds, "--stats", stats, *options)
    return json.loads(stats.read_text())["report"], done.stdout


def console(*lines, options=()):
    """The lines that the console prints, without the closing score."""
    done = volley("console", "soccer", *options, stdin="\n".join(lines) + "\n")
    assert ".lua:" not in done.stderr and "console:" not in done.stderr, done.stderr
    return done.stdout.splitlines()[:-2]


def loose_ball(position, velocity, toucher):
    """Console lines that clear the pitch and set the ball going."""
    return (
        ":step 1",
        'for _, p in ipairs(volley.entities("player")) do p.data.stumbles_until = 3 end',
        f'ball = {BALL}; require("possession").release(ball, 3); ball.data.restart = nil',
        f"ball.position, ball.velocity = vec3{position}, vec3{velocity}",
        f'ball.data.toucher = volley.find("{toucher}")',
    )


def test_leading_completes_clearly_more_passes(tmp_path):
    led, printed = play(tmp_path, 150)
    unled, _ = play(tmp_path, 150, "--set", "lead_passes=false")
    assert led["passes"] >= 30 and unled["passes"] >= 25
    assert led["pass_completion"] >= 0.8
    assert unled["pass_completion"] <= led["pass_completion"] - 0.2
    assert led["goals"] + unled["goals"] >= 1
    assert led["goals"] == led["blue_goals"] + led["red_goals"]
    assert f"Blue {led['blue_goals']}, Red {led['red_goals']}" in printed


@pytest.mark.parametrize("hz", [15, 240])
def test_it_plays_at_other_tick_rates(tmp_path, hz):
    report, _ = play(tmp_path, 30, "--hz", hz)
    assert report["passes"] >= 4 and report["pass_completion"] > 0.5


@pytest.mark.parametrize(
    ("position", "velocity", "toucher", "call"),
    [
        ((15, 1, 0), (900, 0, 0), "blue5", "GOAL! blue"),
        ((-18, 0.11, 1), (-6, 0, 0), "blue2", "GOAL! red"),
        ((3, 0.11, 10), (0, 0, 9), "blue5", "Kick-in red"),
        ((18, 0.11, 6), (9, 0, 0), "blue5", "Goal kick red"),
        ((18, 0.11, 6), (9, 0, 0), "red2", "Corner blue"),
        ((18, 2.9, 0), (20, 0, 0), "blue5", "Goal kick red"),
    ],
)
def test_the_referee_calls_it_and_play_goes_on(position, velocity, toucher, call):
    lines = console(
        *loose_ball(position, velocity, toucher),
        ":step 40",
        'call = require("referee").call; print(call.text .. " " .. call.team)',
        'volley.on("soccer.pass", function(passer) first = first or passer.data.team end);',
        ":step 700",
        "first",
    )
    scorer_or_taker = call.split()[-1]
    other = "red" if scorer_or_taker == "blue" else "blue"
    assert lines[0] == call
    assert lines[-1] == (other if "GOAL" in call else scorer_or_taker)


def tap(key):
    return f":press {key}", ":step 1", f":release {key}"


@pytest.mark.parametrize(
    ("key", "kick"),
    [
        ("j", "ground"),
        ("pad_a", "ground"),
        ("k", "lob"),
        ("pad_x", "lob"),
        ("l", "shot"),
        ("pad_b", "shot"),
    ],
)
def test_buttons_kick(key, kick):
    lines = console(
        'volley.on("soccer.pass", function(_, option) print(option.pass.style) end);',
        'volley.on("soccer.shot", function() print("shot") end);',
        ":step 5",
        *tap(key),
    )
    assert lines[-1] == kick


@pytest.mark.parametrize("key", ["i", "pad_y"])
def test_a_through_ball_goes_ahead_of_a_runner(key):
    lines = console(
        'volley.on("soccer.pass", function(_, option) print(option.pass.style) end);',
        ":step 5",
        'runner = volley.find("blue4")',
        "runner.position, runner.velocity = { 8, 0.95, 0 }, { 4, 0, 0 }",
        *tap(key),
    )
    assert lines[-1] == "through"


def test_keys_dribble_and_switch_and_blue_plays_on_when_left_alone():
    name = 'player = require("controls").player; print(player and player.name)'
    lines = console(
        f"{BALL}.data.restart = nil",
        ":press s",
        ":step 90",
        name,
        f"print(player.position.z > 3, {BALL}.position.z > player.position.z)",
        ":release s",
        f'require("possession").take({BALL}, volley.find("red1"))',
        *tap("q"),
        name,
        ":step 400",
        name,
        options=("--set", "tackle_rate=0"),
    )
    assert lines[:2] == ["blue5", "true\ttrue"]
    assert lines[2] in ("blue2", "blue3", "blue4")
    assert lines[3] == "nil"


def test_reloads_and_rewinds_change_nothing():
    state = 'print(volley.hash(), require("referee").counts.passes)'
    (plain,) = console(":step 900", state)
    steps = [":step 130", ":reload"] * 6
    assert console(*steps, ":step 120", state, ":goto 333", ":step 567", state) == [plain, plain]


def test_the_overlay_draws_the_best_pass_and_changes_nothing(tmp_path, display):
    def yellow_on_the_pitch(*options):
        frame, stats = tmp_path / "frame.png", tmp_path / "stats.json"
        output = ("--size", "400x225", "--screenshot", frame, "--stats", stats)
        volley("run", "soccer", "--steps", 3, *output, *options, env=display)
        pitch = Image.open(frame).convert("RGB").crop((40, 60, 360, 200))
        pitch.paste("black", (0, 50, 110, 140))  # The legend.
        return len(places(pitch, "yellow")), json.loads(stats.read_text())["hash"]

    files = {
        "mod.lua": 'return { name = "plain", version = "1.0" }',
        "init.lua": 'volley.on("load", function() volley.overlay("passes", false) end)',
    }
    shown, shown_hash = yellow_on_the_pitch()
    hidden, hidden_hash = yellow_on_the_pitch("--mod", write(tmp_path / "plain", files))
    assert shown > hidden + 50 and shown_hash == hidden_hash


def test_the_pictures_are_what_their_generator_draws(tmp_path):
    def pixels(path):
        png = path.read_bytes()
        return zlib.decompress(png[png.index(b"IDAT") + 4 : -16])

    run(sys.executable, ROOT / "tools/soccer_images.py", tmp_path)
    drawn = sorted(tmp_path.rglob("*.png"))
    assert len(drawn) == len(list(SOCCER.glob("images/**/*.png"))) + 1
    for path in drawn:
        assert pixels(path) == pixels(ROOT / "scripts" / path.relative_to(tmp_path)), path


def test_moon_soccer_drops_the_ball_slowly_and_passes_still_arrive(tmp_path):
    moon = ("--mod", "moon_soccer")
    (fall,) = console(
        *loose_ball((0, 20, 0), (0, 0, 0), "red2"),
        ":step 120",
        "20 - ball.position.y",
        options=moon,
    )
    assert float(fall) == pytest.approx(1.62 * 2**2 / 2, abs=1e-6)
    report, _ = play(tmp_path, 45, *moon)
    assert report["passes"] >= 6 and report["pass_completion"] >= 0.6


def test_multiball_puts_every_ball_in_play():
    lines = console(
        'played = {}; volley.on("soccer.pass", function(_, o) played[o.pass.ball] = true end)',
        'volley.count("ball")',
        ":step 900",
        "n = 0; for _ in pairs(played) do n = n + 1 end; print(n >= 3)",
        options=("--mod", "multiball"),
    )
    assert lines == ["3", "true"]


def test_one_two_runs_on_and_prefers_the_return(tmp_path):
    lines = console(
        'volley.on("soccer.pass", function(p, option) passer, first = p, option end);',
        ":step 5",
        *tap("j"),
        "passer.data.run_to.x > 10",
        'function rate() return require("tactics").rate_pass(first.receiver, back) end',
        "back = { receiver = passer, pass = first.pass }",
        "keen = rate(); passer.data.wall = nil; print(keen > rate() + 1)",
        options=("--mod", "one_two"),
    )
    assert lines[-2:] == ["true", "true"]
    report, _ = play(tmp_path, 60, "--mod", "one_two", "--set", "one_two_team=both")
    assert report["one_twos"] >= 1


def test_meteor_shower_brings_the_mods_that_it_builds_on(tmp_path):
    lines = console(
        "volley.world.gravity.y", 'volley.count("ball")', options=("--mod", "meteor_shower")
    )
    assert lines == ["-1.62", "3"]
    report, _ = play(tmp_path, 20, "--mod", "meteor_shower")
    assert report["meteors"] >= 2


PLAYERS = 'for _, p in ipairs(volley.entities("player")) do '


def test_players_are_sprites_from_the_start_in_mixed_skin_tones():
    sprites = [line.split("/")[2:] for line in console(PLAYERS + "print(p.sprite) end")]
    for team in ("blue", "red"):
        assert {pose[0] for kit, pose in sprites if kit.startswith(team)} == set("1234")


def test_a_mod_sets_the_teams_the_formation_the_kits_and_the_pitch(tmp_path):
    rules = 'team_size = 11, formation = "4-3-3", red_kit = "white", pitch_length = 100'
    manifest = f'return {{ name = "big", rules = {{ {rules}, pitch_width = 64 }} }}'
    big = ("--mod", write(tmp_path / "big", {"mod.lua": manifest}))
    lines = console(PLAYERS + "print(p.name, p.position.x, p.sprite) end", options=big)
    red = [line.split() for line in lines if line.startswith("red")]
    depths = [float(x) for _, x, _ in red]
    assert [depths.count(x) for x in sorted(set(depths), reverse=True)] == [1, 4, 3, 3]
    assert max(depths) == 47.5 and all("/white/" in sprite for _, _, sprite in red[1:])
    assert play(tmp_path, 12, *big)[0]["passes"] >= 2
    wrong = volley("check", "soccer", "--set", "formation=4-x", status=1)
    assert 'rows such as "4-3-3"' in wrong.stderr


def test_play_goes_on_while_the_players_are_destroyed_one_by_one():
    involved = f"local d = {BALL}.data; local p = d.holder or d.pass and d.pass.receiver"
    remove = f'do {involved}; (p or volley.entities("player")[1]):destroy() end'
    lines = console(*[*tap("q"), ":step 85", remove] * 10, ":step 300", "volley.tick")
    assert lines[-1] == "1160"


def test_trying_passes_in_a_copy_completes_clearly_more_against_a_press(tmp_path):
    plain, trying = (
        play(tmp_path, 100, "--set", "pressing=true", "--set", f"passes_to_try={count}")[0]
        for count in (0, 3)
    )
    assert trying["passes"] >= 15
    assert trying["pass_completion"] >= max(0.9, plain["pass_completion"] + 0.1)
