import pytest

from longtown.scenarios.flags.analysis.theory import (
    Population,
    exact,
    mean_field_accuracy,
    simulate,
)

PAPER = {"zealots": 0.45, "rival": 0.35, "bias": 0.3}
RARE_BUT_CATCHING_RIVAL = {"zealots": 0.45, "rival": 0.15, "bias": -0.5}
# Accuracy, correct consensus, collapse and polarization under each setting.
KNOWN = {
    2: ((0.616, 0.570, 0.338, 0.092), (0.726, 0.700, 0.249, 0.052)),
    4: ((0.657, 0.468, 0.195, 0.337), (0.792, 0.694, 0.116, 0.190)),
    8: ((0.690, 0.429, 0.083, 0.487), (0.803, 0.642, 0.046, 0.312)),
    16: ((0.710, 0.281, 0.010, 0.572), (0.769, 0.466, 0.006, 0.443)),
    32: ((0.716, 0.141, 0.000, 0.611), (0.739, 0.277, 0.000, 0.539)),
    64: ((0.717, 0.067, 0.000, 0.645), (0.724, 0.156, 0.000, 0.599)),
    128: ((0.718, 0.018, 0.000, 0.692), (0.718, 0.065, 0.000, 0.655)),
}
CASES = [
    (Population(agents, **setting), expected)
    for agents, row in KNOWN.items()
    for setting, expected in zip((PAPER, RARE_BUT_CATCHING_RIVAL), row, strict=True)
]


def figures(shares):
    return shares.accuracy, shares.correct_consensus, shares.collapse, shares.polarization


@pytest.mark.parametrize(("population", "expected"), CASES)
def test_the_exact_solution_gives_the_known_answers(population, expected):
    assert figures(exact(population)) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("population", "expected"),
    [pytest.param(*case, marks=[pytest.mark.slow] * (case[0].agents > 16)) for case in CASES],
)
def test_running_the_model_step_by_step_gives_the_known_answers(population, expected):
    shares = simulate(population, populations=4000, rounds=100, seed=0)
    assert figures(shares) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("agents", [1, 3, 20])
@pytest.mark.parametrize(("zealots", "rival"), [(0, 0.3), (0.2, 0), (0.6, 0.4), (1, 1)])
def test_unbiased_copying_has_a_closed_form(agents, zealots, rival):
    nobody = (1 - zealots) ** agents
    expected = (1 - rival) * (1 - nobody) + nobody / 2
    assert exact(Population(agents, zealots, rival, 0)).accuracy == pytest.approx(expected)


def test_only_a_rare_but_catching_rival_makes_a_middle_size_best():
    def best_size(setting):
        return max(KNOWN, key=lambda agents: exact(Population(agents, **setting)).accuracy)

    assert (best_size(PAPER), best_size(RARE_BUT_CATCHING_RIVAL)) == (128, 8)


def test_counting_every_non_consensus_as_polarized_gives_the_authors_figure():
    shares = exact(Population(128, **PAPER))
    assert shares.polarization + shares.fragmentation == pytest.approx(0.982, abs=0.001)


@pytest.mark.parametrize("setting", [PAPER, RARE_BUT_CATCHING_RIVAL])
def test_a_large_population_approaches_the_mean_field(setting):
    population = Population(256, **setting)
    assert exact(population).accuracy == pytest.approx(mean_field_accuracy(population), abs=0.005)


@pytest.mark.parametrize(("bias", "accuracy"), [(-50, 0), (50, 1)])
def test_an_extreme_bias_does_not_overflow(bias, accuracy):
    assert exact(Population(200, 0, 0.5, bias)).accuracy == pytest.approx(accuracy, abs=1e-9)
