"""`make test-gpu`. These fail, and are not skipped, where there is no GPU."""

import threading

import pytest
import torch

from hearts_env import IllegalAction, Pool, Tables
from tests.envs.on_device import TestOnDevice, assert_same, both, play_both  # noqa: F401


@pytest.fixture
def device():
    if not torch.cuda.is_available():
        reason = f"These tests need a CUDA GPU, and PyTorch {torch.__version__} finds none."
        pytest.fail(reason, pytrace=False)
    return "cuda"


def test_an_unchecked_step_never_waits(device):
    tables = Tables(64, device=device, encoder="planes", opponents=Pool({"mixed": 1}))
    step = tables.reset()
    torch.cuda.set_sync_debug_mode("error")
    try:
        for _ in range(20):
            tables.step(step.action_mask.argmax(1), out=step, check=False)
            assert tables.seat_features().is_cuda
    finally:
        torch.cuda.set_sync_debug_mode("default")
    tables.check()


def test_a_graph_plays_the_same_and_reports_a_bad_card(device):
    host, tables = both(device, 1000, encoder="planes", opponents="mixed")
    expected, step = host.reset(), tables.reset()
    cards = step.action_mask.argmax(1)
    tables.step(cards, out=step, check=False)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tables.step(cards, out=step, check=False)
    for _ in range(40):
        expected = host.step(expected.action_mask.argmax(axis=1))
        assert_same(expected, step, device)
        cards.copy_(step.action_mask.argmax(1))
        graph.replay()
    tables.check()
    cards.copy_(step.action_mask.argmax(1))
    cards[7] = 52
    graph.replay()
    with pytest.raises(IllegalAction, match="Table 7: 52 is no card"):
        tables.check()


def test_the_last_gpu_plays_the_same_on_another_stream(device):
    last = f"{device}:{torch.cuda.device_count() - 1}"
    with torch.cuda.stream(torch.cuda.Stream(last)):
        play_both(*both(last, encoder="planes"), 70)


def test_a_thread_without_a_context_can_step(device):
    host, tables = both(device, encoder="planes")
    host.reset()
    step = tables.reset()
    cards = step.action_mask.argmax(1)
    thread = threading.Thread(target=lambda: tables.step(cards, out=step, check=False))
    thread.start()
    thread.join()
    assert_same(host.step(cards.cpu().numpy()), step, device)
