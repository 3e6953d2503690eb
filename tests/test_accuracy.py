from emostream import Model, replay
from emostream_train.corpora import Corpora
from emostream_train.scoring import Verdict, mean_uar
from tests.support import of_type


def test_the_default_model_recognises_the_test_speakers(corpora):
    clips = Corpora(corpora).scored(["test"], Model().info.labels)
    summaries = [of_type(replay(clip.path), "summary")[0] for clip in clips]
    verdicts = [Verdict(c, s.probabilities) for c, s in zip(clips, summaries, strict=True)]
    assert mean_uar(verdicts) >= 55
    assert sum(summary.emotion is None for summary in summaries) <= 0.01 * len(clips)
