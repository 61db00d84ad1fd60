import numpy as np
import pytest

from capstudy.store.parts import kept_parts


@pytest.mark.parametrize(
    ("identity", "redone"), [("same", [1024, 2048]), ("other", [0, 1024, 2048])]
)
def test_a_stopped_pass_goes_on_only_with_its_own_parts(tmp_path, identity, redone):
    starts = []

    def squares(items):
        starts.append(items[0])
        if len(starts) == 2:
            raise KeyboardInterrupt
        return np.square(items)

    def whole(identity):
        with kept_parts(tmp_path / "parts", identity) as parts:
            return np.concatenate(list(parts.blocks("train", range(2500), squares)))

    with pytest.raises(KeyboardInterrupt):
        whole("same")
    assert whole(identity).tolist() == [n * n for n in range(2500)]
    assert starts[2:] == redone
    assert not list(tmp_path.iterdir())
