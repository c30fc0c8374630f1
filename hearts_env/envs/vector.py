"""The Gymnasium vector environment, native rather than a loop over envs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, IllegalAction, one_of, whole_number
from hearts_env.encoders.central import encode_states, state_space
from hearts_env.engine.cards import CARDS
from hearts_env.engine.moves import FORFEIT, NEW_EPISODE, WAIT
from hearts_env.envs.device import make_simulator
from hearts_env.envs.gym import DEFAULT_OPPONENTS, LEARNER, HeartsEnv, seat_around_learner
from hearts_env.envs.one_table import observation_space
from hearts_env.envs.seating import Opponents
from hearts_env.envs.settings import (
    FixedKeywords,
    Kind,
    ReadOnly,
    Settings,
    lists_keywords,
    takes_settings,
)
from hearts_env.envs.simulator.illegal_cards import IllegalCardHandler
from hearts_env.envs.simulator.steps import Step
from hearts_env.game.game import game_at
from hearts_env.render import render_game

AUTORESET_MODES = {mode.value: mode for mode in AutoresetMode}
STEPS_HELD = 5  # memory, in steps: two steps, and three for the bounds of the batched spaces


@lists_keywords(Kind.VECTOR)
class HeartsVectorEnv(FixedKeywords, VectorEnv):
    """Many of `Hearts-v0` in one native call: `gymnasium.make_vec("hearts_env:Hearts-v0")`.

    An illegal card forfeits only its own table. With a `device` it gives tensors wherever it would
    give arrays, though its spaces are still NumPy's. It looks for illegal cards in every step, and
    so waits for a GPU, which makes `Tables` the faster there.

    Args:
        num_envs: The number of tables.
        opponents: One policy for seats 1 to 3, or a list `[left, across, right]`. The default is
            `"intermediate"`.
        device: None for NumPy arrays, or a PyTorch device for tensors there, as in `Tables`.
        **keywords: The shared keywords, which `Settings` describes.

    Raises:
        ValueError: A keyword has a value that it cannot take, or the tables cannot fit in memory.
        TypeError: A keyword is unknown.

    Examples:
        >>> import gymnasium
        >>> envs = gymnasium.make_vec("hearts_env:Hearts-v0", num_envs=8)
        >>> observation, info = envs.reset(seed=0)
        >>> observation, rewards, *_ = envs.step(observation["action_mask"].argmax(axis=1))
        >>> observation["observation"].shape, rewards.shape
        ((8, 512), (8,))
    """

    device = ReadOnly("device")

    @takes_settings(Kind.VECTOR)
    def __init__(
        self,
        num_envs: int = 1,
        *,
        opponents: Opponents = DEFAULT_OPPONENTS,
        device: Any = None,
        **keywords: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1)
        settings = Settings(opponents=seat_around_learner(opponents), **keywords)
        self.autoreset_mode = settings.autoreset_mode
        self.render_mode = settings.render_mode
        self._flat = settings.flat
        self._illegal_cards = IllegalCardHandler(settings.on_illegal)
        self._simulator = make_simulator(self.num_envs, settings, device, STEPS_HELD)
        self._keywords = settings.attributes(Kind.VECTOR) | {"device": self._simulator.device}
        self.single_observation_space = observation_space(self._simulator.encoder.space, self._flat)
        self.single_action_space = spaces.Discrete(CARDS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.single_state_space = state_space()

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """Gymnasium's `AutoresetMode` in force. Unlike most keywords, it may be set."""
        return self.metadata["autoreset_mode"]

    @autoreset_mode.setter
    def autoreset_mode(self, mode: AutoresetMode | str) -> None:
        name = one_of("autoreset mode", getattr(mode, "value", mode), AUTORESET_MODES)
        self.metadata = {**HeartsEnv.metadata, "autoreset_mode": AUTORESET_MODES[name]}

    def reset(  # type: ignore[override]
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin a new episode at every table, or at some of them.

        Args:
            seed: One seed, or a list that gives each table the games that `Hearts-v0` deals from
                its seed. With a mask, only the masked tables are seeded.
            options: The options of `Tables.reset`, and `reset_mask`, a bool array of shape
                `(num_envs,)` that picks the tables to reset. It works in every autoreset mode.

        Returns:
            The observations of all the tables, and an `info` that covers those that were reset.

        Raises:
            ValueError: The seeds or the mask do not have an entry for each table.
        """
        if isinstance(seed, Sequence) and len(seed) != self.num_envs:
            raise BadValue(f"Expected one seed or {self.num_envs} of them, not {len(seed)}.")
        chosen, rows = np.ones(self.num_envs, np.bool_), None
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            chosen = self._checked_mask("reset_mask", options.pop("reset_mask"))
            if not chosen.all():
                self._dealt()
                rows = np.flatnonzero(chosen)
        step = self._simulator.reset(seed, options, rows)
        super().reset(seed=None if seed is None or isinstance(seed, Sequence) else int(seed))
        observation, info = self._present(step, self._array(np.zeros(self.num_envs, np.bool_)))
        for values in info.values():
            values[self._array(~chosen)] = 0
        return observation, self._with_masks(info, chosen)

    def step(self, actions: Any, *, mask: Any = None) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Play one card at each table.

        Args:
            actions: The cards, of shape `(num_envs,)`.
            mask: A bool array of that shape, to step only some tables. The others ignore their
                actions, earn nothing and do not end.

        Returns:
            Gymnasium's observations, rewards, terminations, truncations and `info`.

        Raises:
            IllegalAction: An action is no card, or is illegal with `on_illegal="raise"`.
            ResetNeeded: A table's episode is over, and autoreset is disabled.
        """
        moves = self._moves(self._simulator.action_array(actions), mask)
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            step, final_seen = self._simulator.step_with_final_observations(moves)
        else:
            step, final_seen = self._simulator.step(moves, redeal=False), None
        observation, info = self._present(step, moves == FORFEIT)
        final = {}
        if final_seen is not None and len(final_seen):
            final = self._split_final(step.done, final_seen, info)
        info = self._with_masks(info, np.ones(self.num_envs, np.bool_)) | final
        rewards = self._array(step.rewards[:, LEARNER], np.float64)
        return observation, rewards, step.done & ~step.truncated, step.truncated, info

    def _checked_mask(self, name: str, mask: Any) -> NDArray[np.bool_]:
        mask = self._simulator.to_numpy(mask)
        if (mask.shape, mask.dtype) != ((self.num_envs,), np.bool_):
            raise BadValue(
                f"{name} must be a bool array of shape ({self.num_envs},), "
                f"not {mask.dtype} of shape {mask.shape}."
            )
        return mask

    def _moves(self, actions: Any, mask: Any) -> Any:
        """Turn illegal cards into forfeits, and whatever a finished table was sent into a deal."""
        simulator = self._dealt()
        legal = simulator.legal_bitboards()
        running, finished = legal != 0, legal == 0
        if mask is not None:
            mask = self._array(self._checked_mask("mask", mask))
            running, finished = running & mask, finished & mask
            actions[~mask] = WAIT
        if self.autoreset_mode == AutoresetMode.DISABLED and finished.any():
            raise ResetNeeded(
                f"The episode at table {_first(finished)} is over, and autoreset is disabled: "
                "call reset(options={'reset_mask': terminated | truncated})."
            )
        if (not_cards := running & ((actions < 0) | (actions >= CARDS))).any():
            row = _first(not_cards)
            raise IllegalAction(f"Table {row}: {simulator.why_illegal(row, int(actions[row]))}")
        if (illegal := running & (legal >> actions & 1 == 0)).any():
            row = _first(illegal)
            self._illegal_cards.handle(
                f"Table {row}: {simulator.why_illegal(row, int(actions[row]))}"
            )
            actions[illegal] = FORFEIT
        actions[finished] = NEW_EPISODE
        return actions

    def _present(self, step: Step, forfeited: Any) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {
            "action_mask": self._array(step.action_mask),
            "score": self._array(step.scores[:, LEARNER], np.int64),
            "illegal_action": forfeited,
        }
        return self._shaped(step.observation, step.action_mask), info

    def _split_final(self, done: Any, final_seen: Any, info: dict) -> dict[str, Any]:
        """Move what belongs to the old episodes from `info` to `final_obs` and `final_info`."""
        final_obs = np.full(self.num_envs, None, object)
        rows = np.flatnonzero(self._simulator.to_numpy(done))
        no_cards = self._array(np.zeros((len(rows), CARDS), np.int8))
        for row, observation, mask in zip(rows, final_seen, no_cards, strict=True):
            final_obs[row] = self._shaped(observation, mask)
        final_info = {"action_mask": info["action_mask"] * 0}
        for key in ("score", "illegal_action"):
            final_info[key], info[key] = info[key] * done, info[key] * ~done
        final = {"final_obs": final_obs, "final_info": self._with_masks(final_info, done)}
        return self._with_masks(final, done)

    def _with_masks(self, info: dict[str, Any], present: Any) -> dict[str, Any]:
        """Gymnasium pairs each key with `_key`, which says at which tables it is present."""
        return info | {f"_{key}": self._array(present) for key in info}

    def _shaped(self, observation: Any, mask: Any) -> Any:
        return observation if self._flat else {"observation": observation, "action_mask": mask}

    def action_masks(self) -> Any:
        """Give the legal cards at every table, also after a partial reset.

        Returns:
            A bool array of shape `(num_envs, 52)`, all false at a table that awaits its reset.
        """
        bits = self._array(1 << np.arange(CARDS, dtype=np.int64))
        return self._dealt().legal_bitboards()[:, None] & bits != 0

    def state(self) -> Any:
        """Encode each table with all four hands, for a critic only.

        Returns:
            The central state, of shape `(num_envs, 697)`.
        """
        return self._dealt().encode(encode_states)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        tables = self._dealt().tables
        games = (game_at(tables[row : row + 1], self.rules) for row in range(self.num_envs))
        return tuple(render_game(game, self.render_mode) for game in games)

    def _array(self, values: Any, dtype: Any = None) -> Any:
        """A copy, as a NumPy array or as a tensor on the device."""
        return self._simulator.new_array(values, dtype)

    def _dealt(self) -> Any:
        return self._simulator.dealt(ResetNeeded)


def _first(flags: Any) -> int:
    return int((flags * 1).argmax())  # PyTorch has no argmax of bools
