import pytest

from longtown.files.numbers import percent

WRITTEN = {
    **{0: "0%", 1: "100%", 1 / 3: "33%", -0.5: "−50%", None: "–"},
    **{1 / 320: "0.3%", 0.005: "0.5%", 0.0001: "0.01%", -0.003: "−0.3%"},
    **{0.996: "99.6%", 0.9999: "99.99%", 1.002: "100.2%"},
    **{-1e-17: "0%", 1 - 1e-16: "100%"},
}


@pytest.mark.parametrize(("share", "written"), WRITTEN.items())
def test_only_none_is_0_percent_and_only_all_is_100(share, written):
    assert percent(share) == written
