"""Where the hidden cards probably lie: clues from the play, and deals weighted by them."""

KERNEL_LABEL = "the belief about hidden cards"
