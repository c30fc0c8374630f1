"""The Gymnasium vector environment, native rather than a loop over envs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from hearts_env.encoders import EncoderSpec
from hearts_env.encoders.central import encode_states, state_space
from hearts_env.engine.cards import CARDS
from hearts_env.engine.moves import FORFEIT, NEW_EPISODE
from hearts_env.envs.batch import Batch, Step
from hearts_env.envs.conventions import Referee, checked_render_mode, observation_space
from hearts_env.envs.gym import LEARNER, HeartsEnv, seat_around_learner
from hearts_env.envs.room import as_actions
from hearts_env.envs.seating import Opponents
from hearts_env.errors import IllegalAction, checks_keywords, one_of, true_or_false, whole_number
from hearts_env.game import game_at, seed_episodes
from hearts_env.render import render_game
from hearts_env.rules import RulesSpec
from hearts_env.view import masks_of

AUTORESET_MODES = {"NextStep": AutoresetMode.NEXT_STEP, "SameStep": AutoresetMode.SAME_STEP}
STEPS_HELD = 5  # two, and the bounds of the batched spaces


class HeartsVectorEnv(VectorEnv):
    @checks_keywords
    def __init__(
        self,
        num_envs: int = 1,
        *,
        opponents: Opponents = "intermediate",
        rules: RulesSpec = "standard",
        episode: str = "hand",
        encoder: EncoderSpec = "compact",
        reward: str = "relative",
        dense: bool = False,
        on_illegal: str = "forfeit",
        flat: bool = False,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AUTORESET_MODES[one_of("autoreset mode", mode, AUTORESET_MODES)]
        self.metadata = {**HeartsEnv.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = checked_render_mode(render_mode)
        self._flat, self._referee = true_or_false("flat", flat), Referee(on_illegal)
        self._batch = Batch(
            num_envs,
            None,
            seat_around_learner(opponents),
            encoder,
            STEPS_HELD,
            rules=rules,
            episode=episode,
            reward=reward,
            dense=dense,
            threads=threads,
        )
        self.single_observation_space = observation_space(self._batch.encoder.space, flat)
        self.single_action_space = spaces.Discrete(CARDS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.single_state_space = state_space()

    def reset(  # type: ignore[override]
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """A list of seeds gives each table the games that `Hearts-v0` deals from its seed."""
        if isinstance(options, dict) and "reset_mask" in options:
            raise ValueError("reset_mask is not supported: these tables reset themselves.")
        with self._batch.room.all_or_nothing():
            if isinstance(seed, Sequence):
                self._seed_each(seed)
                seed = None
            step = self._batch.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._present(step, np.zeros(self.num_envs, np.bool_))

    def _seed_each(self, seeds: Sequence[int | None]) -> None:
        if len(seeds) != self.num_envs:
            raise ValueError(f"Expected one seed or {self.num_envs} of them, not {len(seeds)}.")
        for row, seed in enumerate(seeds):
            if seed is not None or not self._batch.started:
                seed_episodes(self._batch.room.tables[row : row + 1], seed)

    def step(self, actions: Any) -> tuple[Any, NDArray, NDArray, NDArray, dict[str, Any]]:
        same_step = self.autoreset_mode == AutoresetMode.SAME_STEP
        moves = self._moves(as_actions(actions, self.num_envs))
        step = self._batch.step(moves, redeal=same_step)
        observation, info = self._present(step, moves == FORFEIT)
        if same_step and step.done.any():
            self._split_final(step, info)
        rewards = step.rewards[:, LEARNER].astype(np.float64)
        return observation, rewards, step.done & ~step.truncated, step.truncated, info

    def _moves(self, actions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Turn illegal cards into forfeits, and whatever a finished table was sent into a deal."""
        room = self._dealt().room
        legal = room.tables["legal"].copy()  # strided, it would be slow to read twice
        running = legal != 0
        if (not_cards := running & ((actions < 0) | (actions >= CARDS))).any():
            row = int(not_cards.argmax())
            raise IllegalAction(f"Table {row}: {room.objection(row, int(actions[row]))}")
        if (illegal := running & (legal >> actions & 1 == 0)).any():
            row = int(illegal.argmax())
            self._referee.object(f"Table {row}: {room.objection(row, int(actions[row]))}")
            actions[illegal] = FORFEIT
        actions[~running] = NEW_EPISODE
        return actions

    def _present(self, step: Step, forfeited: NDArray[np.bool_]) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {
            "action_mask": step.action_mask.copy(),
            "score": step.scores[:, LEARNER].astype(np.int64),
            "illegal_action": forfeited,
        }
        everywhere = np.ones(self.num_envs, np.bool_)
        return self._shaped(step.observation, step.action_mask), _with_masks(info, everywhere)

    def _split_final(self, step: Step, info: dict[str, Any]) -> None:
        """Move what belongs to the old episodes into `final_obs` and `final_info`."""
        rows = np.flatnonzero(step.done)
        final_obs = np.full(self.num_envs, None, object)
        last_seen = self._batch.last_seen(rows, LEARNER)
        for row, observation in zip(rows, last_seen, strict=True):
            final_obs[row] = self._shaped(observation, np.zeros(CARDS, np.int8))
        final_info = {"action_mask": np.zeros_like(step.action_mask)}
        for key in ("score", "illegal_action"):
            final_info[key], info[key] = info[key] * step.done, info[key] * ~step.done
        final = {"final_obs": final_obs, "final_info": _with_masks(final_info, step.done)}
        info.update(_with_masks(final, step.done))

    def _shaped(self, observation: NDArray[Any], mask: NDArray[np.int8]) -> Any:
        return observation if self._flat else {"observation": observation, "action_mask": mask}

    def action_masks(self) -> NDArray[np.bool_]:
        """(num_envs, 52): the legal cards, or none at a table that awaits its reset step."""
        return masks_of(self._dealt().room.tables["legal"]).astype(np.bool_)

    def state(self) -> NDArray[np.float32]:
        """All four hands at each table, for a central critic. No actor may be shown this."""
        return encode_states(self._dealt().room.tables)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        room = self._dealt().room
        games = (game_at(room.tables[row : row + 1], room.rules) for row in range(self.num_envs))
        return tuple(render_game(game, self.render_mode) for game in games)

    def _dealt(self) -> Batch:
        if not self._batch.started:
            raise ResetNeeded("The tables have not been dealt yet: call reset() first.")
        return self._batch


def _with_masks(info: dict[str, Any], present: NDArray[np.bool_]) -> dict[str, Any]:
    """Gymnasium pairs each key with `_key`, which says at which tables it is present."""
    return info | {f"_{key}": present.copy() for key in info}
