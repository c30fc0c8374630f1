"""Train your own network: a transformer over `tokens`, which also guesses the hidden hands."""

import torch
from torch import nn

from hearts_baselines import ppo
from hearts_baselines.policy import load_checkpoint
from hearts_env import evaluate, make_encoder

PARTS = make_encoder("tokens").slices
FIRST_CARD_TOKEN = 9  # then 52 each for held, passed, received, and played by each of four seats
SIZE = 32


class Transformer(nn.Module):
    """The cards in hand attend to each other and to all the tokens. Each then scores itself."""

    shared_with_critic = "summary"

    def __init__(self, observation_space):
        super().__init__()
        token = torch.arange(observation_space.high.max() + 1) - FIRST_CARD_TOKEN
        role, card = (token // 52 + 1).clamp(max=8), token % 52
        one_hot, rank = nn.functional.one_hot, card[:, None] % 13
        traits = torch.cat([one_hot(card // 13), rank / 3 - 2, card[:, None] == 49], 1)  # 49 is Q♠
        traits *= ((role > 0) & (role < 8))[:, None]
        self.register_buffer("traits", torch.cat([traits, one_hot(role)], 1))
        self.embed = nn.Linear(self.traits.shape[1], SIZE)
        self.own = nn.Parameter(torch.zeros(len(token), SIZE))
        self.age = nn.Embedding(53, SIZE)
        self.legal = nn.Linear(1, SIZE)
        self.block = nn.TransformerDecoderLayer(SIZE, 2, 2 * SIZE, dropout=0, batch_first=True)
        self.summary = nn.Sequential(nn.Linear(SIZE, 64), nn.ReLU())
        self.score = nn.Linear(SIZE, 1)
        self.guess = nn.Linear(64, 3 * 52)
        nn.init.normal_(self.age.weight, std=0.1)

    def forward(self, observation, action_mask):
        vectors = self.embed(self.traits) + self.own
        held, plays = observation[:, PARTS["hand"]], observation[:, PARTS["plays"]]
        cards = (held - FIRST_CARD_TOKEN).clamp(min=0)
        legal = (action_mask.gather(1, cards) & (held > 0)).float()[..., None]
        hand = nn.functional.embedding(held, vectors) + self.legal(legal)

        ages = (plays > 0).flip(1).cumsum(1).flip(1)  # 1 for the last card played
        ages = nn.functional.pad(ages, (PARTS["plays"].start, 0))
        seen = nn.functional.embedding(observation, vectors) + self.age(ages)
        hand = self.block(
            hand, seen, tgt_key_padding_mask=held == 0, memory_key_padding_mask=observation == 0
        )
        self.position = self.summary(hand.mean(1))
        scores = self.score(hand).float() * legal
        return scores.new_zeros(action_mask.shape).scatter_add(1, cards, scores[..., 0])

    def auxiliary_loss(self, batch):
        """Called straight after `forward` on the same batch, so it can use what that kept."""
        guess = self.guess(self.position).view(-1, 3, 52)
        error = nn.functional.binary_cross_entropy_with_logits(guess, batch.hidden_hands)
        return {"hidden_cards": error}


if __name__ == "__main__":
    config = ppo.PPOConfig(
        network=Transformer,
        encoder="tokens",
        steps=500_000,
        tables=128,
        minibatch=256,
        evaluations=0,
    )
    checkpoint = ppo.train(config, "runs/transformer", overwrite=True)
    policy = load_checkpoint(checkpoint, network=Transformer)
    print(evaluate(policy, against="beginner", deals=1000, seats=2))
