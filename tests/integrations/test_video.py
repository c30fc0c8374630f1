import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordVideo
from moviepy import VideoFileClip

from tests.programs import programs, run_briefly


def test_record_video_films_a_hand(tmp_path):
    env = RecordVideo(
        gymnasium.make("hearts_env:Hearts-v0", render_mode="rgb_array"), tmp_path / "v"
    )
    _, info = env.reset(seed=0, options={"direction": "hold"})
    first = env.render()
    for _ in range(13):
        *_, info = env.step(info["action_mask"].argmax())
    env.close()
    with VideoFileClip(next(tmp_path.glob("v/*.mp4"))) as clip:
        assert clip.n_frames >= 14
        assert np.abs(clip.get_frame(0).astype(int) - first).mean() < 5  # the codec is lossy


@pytest.mark.parametrize("source", list(programs("video")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)
