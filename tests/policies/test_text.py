import asyncio
import http.server
import itertools
import pickle
import threading
import time
import urllib.request
import zlib

import pytest

from hearts_env import Card, Game, Pool, Tables, TextPolicy, evaluate, report
from hearts_env.policies.answers import chosen_card


def legal_in(prompt):
    return prompt.rpartition("Legal cards:")[2].split()


def first(prompt):
    return legal_in(prompt)[0]


def lowest(view):
    return view.legal[0]


@pytest.mark.parametrize(
    ("answer", "card"),
    [
        *(
            (spelling, "QS")
            for spelling in ("QS", "qs", "Q♠", "♠Q", "SQ", "Q♤", "Q♠\ufe0f", "_Qs_")
        ),
        ("I'd go with 10h.", "TH"),
        ("as", "AS"),
        ("Answer: ah.", "AH"),
        ("I play 5H as it is safe", "5H"),
        ("Ah, 2C then", "2C"),
        ("KH is winning, so I can be rid of 5H", "5H"),
        ("I play 5H because QS is still out.", "5H"),
        ("If I play QS I take the trick, so 5H", "5H"),
        ("2C or 3C?\n**Final answer:** 4C\nThat keeps KS for later.", "4C"),
        ("Answer: 2C. No, wait. My final answer is 9D (not 2C).", "9D"),
        ("The answer is not 2C, so I choose 3C.", "3C"),
        ('{"answer": "JD", "reason": "AD is gone"}', "JD"),
        ('{"card": "JD", "reason": "AD is gone"}', "JD"),
        ("Answer: 2C. The final trick is likely to hold QS.", "2C"),
        ("<think>I could play 2C, but", None),
        ("<think>Answer: 2C</think>7D", "7D"),
        ("2C is too low. So the queen of spades.", "QS"),
        ("In the 10th trick it has a lot to lose as well", None),
        ("", None),
    ],
)
def test_the_card_in_an_answer(answer, card):
    assert chosen_card(answer) == (card and Card(card))


@pytest.fixture
def model():
    """A server on loopback that is slow, fails and talks too much."""
    requests, busy, peaks = itertools.count(), [], []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            legal = legal_in(self.rfile.read(int(self.headers["Content-Length"])).decode())
            busy.append(1)
            peaks.append(len(busy))
            time.sleep(0.01)
            busy.pop()
            self.send_response(503 if next(requests) % 9 == 4 else 200)
            self.end_headers()
            self.wfile.write(f"Not {legal[-1]}.\nAnswer: {legal[0]}\nIt keeps {legal[1]}.".encode())

        def log_message(self, *_):
            pass

    def ask(prompt):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{server.server_port}", prompt.encode(), 30) as reply:
            return reply.read().decode()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield ask, peaks
        server.shutdown()


def test_a_slow_failing_talkative_model_plays_as_it_means_to(model):
    ask, peaks = model
    result = evaluate(TextPolicy(ask, 4, pause=0, error_tries=9), "beginner", deals=2)
    assert result.per_deal.tolist() == evaluate(lowest, "beginner", deals=2).per_deal.tolist()
    assert result.illegal_answers == 0
    assert 1 < max(peaks) <= 4


def test_every_call_is_kept_busy():
    """No call returns until eight are waiting."""
    calls, barrier = itertools.count(), threading.Barrier(8, timeout=30)

    def ask(prompt):
        if next(calls) < 160:
            barrier.wait()
        return first(prompt)

    assert evaluate(TextPolicy(ask, 8, error_tries=1), "random", deals=8).hands == 32


@pytest.mark.parametrize("concurrency", [1, 4])
def test_an_async_ask_works_inside_a_running_loop(concurrency):
    loops = set()

    async def ask(prompt):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return first(prompt)

    async def cell():
        return evaluate(TextPolicy(lambda prompt: ask(prompt), concurrency), "random", deals=2)

    assert asyncio.run(cell()).edge == evaluate(lowest, "random", deals=2).edge
    assert len(loops) == 1


def test_a_forced_card_costs_no_call():
    prompts = []
    result = evaluate(TextPolicy(lambda p: prompts.append(p) or first(p)), "random", deals=2)
    assert min(len(legal_in(prompt)) for prompt in prompts) == 2
    assert result.text_decisions == len(prompts)


def test_illegal_answers_are_asked_again_and_then_counted():
    prompts = []
    policy = TextPolicy(lambda prompt: prompts.append(prompt) or "No idea.", tries=2)
    result = evaluate(policy, "random", deals=2)
    assert result.illegal_answers == result.text_decisions == len(prompts) / 2
    assert policy.illegal_answers == result.illegal_answers
    assert f"{result.illegal_answers} of {result.text_decisions} decisions" in str(result)
    assert prompts[1].startswith("Your last reply named no card.")


def test_an_illegal_final_answer_is_not_mended_from_the_reasoning():
    view = Game(seed=0, direction="left").view()
    absent = next(Card(card) for card in range(52) if card not in view.hand)
    answers = iter([f"{view.legal[0]} would do. Answer: {absent}", str(view.legal[1])])
    assert TextPolicy(lambda prompt: next(answers)).choose(view) == view.legal[1]


def sometimes_lost(prompt):
    return first(prompt) if zlib.crc32(prompt.encode()) % 3 == 0 else "Pass."


def test_the_result_does_not_depend_on_concurrency_or_on_a_pool():
    one, many = (evaluate(TextPolicy(sometimes_lost, n), "mixed", deals=3) for n in (1, 5))
    assert one == many
    assert 0 < one.illegal_answers < one.text_decisions
    pooled = evaluate(Pool({TextPolicy(sometimes_lost, 2): 1}), "mixed", deals=3)
    assert (pooled.edge, pooled.illegal_answers) == (one.edge, one.illegal_answers)


@pytest.mark.parametrize("concurrency", [1, 3])
def test_errors_stop_it(concurrency):
    calls = []

    def down(prompt):
        calls.append(prompt)
        raise TimeoutError

    with pytest.raises(TimeoutError, match="asked 5 times"):
        evaluate(TextPolicy(down, concurrency, pause=0), "random", deals=50)
    assert 5 <= len(calls) <= 5 * concurrency
    with pytest.raises(TypeError, match="must return text, not None"):
        TextPolicy(lambda prompt: None, pause=0).choose(Game(seed=0, direction="left").view())


def test_it_can_be_an_opponent_at_tables():
    copied = pickle.loads(pickle.dumps(TextPolicy(first, 2)))  # as vector envs copy opponents
    steps = [Tables(3, seed=0, opponents=each).reset() for each in (copied, lowest)]
    assert (steps[0].observation == steps[1].observation).all()


def test_a_report_announces_its_decisions_before_the_first(capsys):
    def interrupted(prompt):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        report(TextPolicy(interrupted))
    assert "about 1,440,000 decisions" in capsys.readouterr().err


@pytest.mark.parametrize("keywords", [{"concurrency": 0}, {"tries": 0}, {"pause": -1}, {"name": 3}])
def test_bad_settings(keywords):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(keywords))} must be"):
        TextPolicy(first, **keywords)
