"""What an illegal card leads to in the environments that can forfeit."""

import warnings

from hearts_env.common.errors import IllegalAction


class IllegalCardHandler:
    """Answers an illegal card as `on_illegal` says: by raising, or by allowing a forfeit."""

    def __init__(self, on_illegal: str) -> None:
        self._raises = on_illegal == "raise"
        self._warned = False

    def handle(self, reason: str) -> None:
        if self._raises:
            raise IllegalAction(reason)
        if not self._warned:
            warnings.warn(
                f"{reason} The episode is forfeited; later forfeits will not be announced. "
                "Have the learner choose among the cards in observation['action_mask'] "
                "(with flat=True, info['action_mask']; for Stable-Baselines3, use MaskablePPO).",
                stacklevel=4,
            )
            self._warned = True
