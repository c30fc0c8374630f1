"""Networks as users write them."""

import torch
from torch import nn


class Plain(nn.Module):
    def __init__(self, observation_space):
        super().__init__()
        size = observation_space.low.size
        self.layers = nn.Sequential(nn.Linear(size, 16), nn.ReLU(), nn.Linear(16, 52))

    def forward(self, observation, action_mask):
        return self.layers(observation.float())


class Guessing(Plain):
    shared_with_critic = "layers.1"

    def auxiliary_loss(self, batch):
        guess = self(batch.observation, batch.action_mask)
        return {"left": (guess - batch.hidden_hands[:, 0]).square().mean()}


class Awkward(nn.Module):
    """Everything that makes a module more than its trainable parameters."""

    def __init__(self, observation_space):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.5))
        self.head, self.tied = nn.Linear(16, 52), nn.Linear(16, 52)
        self.tied.weight = self.head.weight
        self.unused, self.rare = nn.Linear(3, 3), nn.Parameter(torch.zeros(52))
        self.frozen = nn.Parameter(torch.ones(16), requires_grad=False)
        self.cards, self.belief = nn.Embedding(52, 1, sparse=True), nn.Linear(16, 3 * 52)
        self.register_buffer("floor", torch.full((52,), -torch.inf))
        self.register_buffer("batches", torch.tensor(0))

    def forward(self, observation, action_mask):
        every_card = torch.arange(52, device=observation.device)
        self.hidden = self.body(observation) * self.frozen
        scores = self.head(self.hidden) + self.tied(self.hidden) + self.cards(every_card).T
        if self.training:
            self.batches = self.batches + 1
            if action_mask[0, :4].any():  # used by some batches and workers, and not by others
                scores = scores + self.rare
        return torch.where(action_mask, scores, self.floor)

    def auxiliary_loss(self, batch):
        guess = self.belief(self.hidden).view(-1, 3, 52)
        return {"belief": nn.functional.binary_cross_entropy_with_logits(guess, batch.hidden_hands)}


class Remembering(nn.Module):
    """A state of two parts, one of which begins at a learned value."""

    shared_with_critic = "read"

    def __init__(self, observation_space):
        super().__init__()
        self.read, self.cell = nn.Linear(observation_space.low.size, 16), nn.LSTMCell(16, 8)
        self.first, self.head = nn.Parameter(torch.ones(8)), nn.Linear(8, 52)

    def initial_state(self, n):
        return self.first.expand(n, 8), torch.zeros(n, 8)

    def forward(self, observation, action_mask, state):
        state = self.cell(self.read(observation.float()), state)
        self.scores = self.head(state[0])
        return self.scores, state

    def auxiliary_loss(self, batch):
        return {"left": (self.scores - batch.hidden_hands[:, 0]).square().mean()}
