from longtown.scenarios.flags.analysis.patching import reach, scores


def test_reach_follows_chains_in_time_order():
    assert reach([(0, 1), (1, 2), (2, 0)], agents=3) == [2.25, 1.25, 0.5]


def test_a_chain_cannot_run_backwards_in_time():
    assert reach([(1, 2), (0, 1)], agents=3) == [0.75, 1.5, 0]


def test_an_agent_who_already_knows_scores_nothing_however_far_it_reaches():
    assert scores([2.25, 1.25, 0.5], [1.0, 0.2, 0.0], patch_accuracy=1.0) == [0, 1.0, 0.5]
