from tests.support.world import posix_only


@posix_only
def test_the_short_soak(tmp_path):
    from tests.support.soak import Soak

    assert Soak(tmp_path, seed=1, workers=6).run(kills=40)["acknowledged"] > 10
