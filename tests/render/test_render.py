import random
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from hearts_env import Card, Game, hearts_v0
from hearts_env.render import render_game
from hearts_env.render.faces import card_face
from hearts_env.render.picture import FAN_STEP

DEAL = "N:AKQJT98765432... .AKQJT98765432.. ..AKQJT98765432. ...AKQJT98765432"


def test_text_shows_the_hands_the_mover_and_the_trick():
    game = Game(deal=DEAL, direction="hold")
    game.play("2C")
    lines = render_game(game, "ansi").splitlines()
    assert lines[0] == "Hand 1 (no pass), trick 1"
    assert lines[2].split() == [">", "North", "♣-", "♦-", "♥-", "♠23456789TJQKA", "0", "0"]
    assert lines[-1] == "This trick: W 2♣"


def test_human_mode_prints_after_the_deal_and_each_card(capsys):
    env = hearts_v0.env(render_mode="human")
    env.reset(options={"deal": DEAL, "direction": "hold"})
    env.step(Card("2C"))
    assert capsys.readouterr().out.count("Hand 1") == 2


def test_every_move_changes_the_picture():
    game, chance = Game(seed=0, direction="left"), random.Random(0)
    frames = [render_game(game, "rgb_array")]
    while not game.over:
        game.play(chance.choice(game.legal_cards()))
        frames.append(render_game(game, "rgb_array"))
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((640, 960, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == 1 + 12 + 52


def test_cards_differ_in_the_strip_that_a_fan_leaves_showing():
    strips = {np.array(card_face(Card(card)))[:, :FAN_STEP].tobytes() for card in range(52)}
    assert len(strips) == 52


def test_a_frame_is_the_callers_to_change():
    game = Game(seed=0)
    render_game(game, "rgb_array")[:] = 0
    assert render_game(game, "rgb_array").any()


def test_the_vector_env_draws_each_table():
    envs = gymnasium.make_vec("hearts_env:Hearts-v0", num_envs=2, render_mode="rgb_array")
    envs.reset(seed=0)
    first, second = envs.render()
    assert first.shape == second.shape
    assert not np.array_equal(first, second)


def test_the_vector_env_numbers_the_hands_of_a_match():
    envs = gymnasium.make_vec("hearts_env:Hearts-v0", episode="match", render_mode="ansi")
    _, info = envs.reset(seed=0)
    for _ in range(3 + 13):
        *_, info = envs.step(info["action_mask"].argmax(axis=1))
    assert envs.render()[0].startswith("Hand 2 (pass right)")


def test_text_rendering_imports_no_graphics_library():
    program = """
import sys, gymnasium, hearts_env
for mode in ("ansi", "human"):
    aec = hearts_env.hearts_v0.env(render_mode=mode)
    for env in aec, gymnasium.make("Hearts-v0", render_mode=mode):
        env.reset(seed=0)
        env.render()
loaded = {"PIL", "pygame", "matplotlib", "tkinter", "cv2", "torch"} & sys.modules.keys()
assert not loaded, loaded
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_picture_without_pillow_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    monkeypatch.delitem(sys.modules, "hearts_env.render.picture")
    with pytest.raises(ImportError, match=r"pip install .*\[viz\]"):
        render_game(Game(seed=0), "rgb_array")
