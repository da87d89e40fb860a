import numpy as np
import pytest

from mobcore.config.turbo import Turbo
from mobcore.optim import surrogate
from mobcore.optim.space import Space
from mobcore.optim.turbo import Optimiser

SMALL = {"evaluations": 40, "initial_points": 8, "candidates": 100}


def optimiser(levels, seed=0, **changes):
    return Optimiser(Space(np.array(levels)), Turbo(**SMALL | changes), np.random.default_rng(seed))


def bowl(x):
    return float(((x - 0.25) ** 2).sum())


@pytest.mark.parametrize("regions", [1, 2])
def test_it_beats_random_search_on_a_noisy_bowl(regions):
    rng, search = np.random.default_rng(1), optimiser([9] * 10, evaluations=100, initial_points=20, regions=regions)
    search.minimise(lambda x: bowl(x) + rng.normal(0, 0.02))
    assert len(search.y) == 100
    assert (search.x * 8 == np.rint(search.x * 8)).all()
    assert bowl(search.x[search.ranked()[0]]) < min(map(bowl, search.space.spread(rng.random((100, 10))))) / 2


@pytest.mark.parametrize("value", [0.0, 3.5, np.nan])
def test_a_constant_or_undefined_objective_spends_the_budget(value):
    search = optimiser([9] * 4)
    search.minimise(lambda x: value)
    assert len(np.unique(search.x, axis=0)) == len(search.ranked()) == 40


def test_a_space_smaller_than_the_budget_repeats_points():
    search = optimiser([2, 2, 1])
    search.minimise(bowl)
    assert len(search.y) == 40
    assert search.x[search.ranked()[0]].tolist() == [0, 0, 0]


def test_an_undefined_value_is_never_the_result():
    search = optimiser([9] * 3)
    search.minimise(lambda x: np.nan if x[0] < 0.5 else bowl(x))
    assert search.x[search.ranked()[0], 0] == 0.5


def test_failed_fits_do_not_stop_a_search(monkeypatch, caplog):
    def fail(*args, **kwargs):
        raise RuntimeError("not positive definite")

    monkeypatch.setattr(surrogate, "fit_gpytorch_mll_scipy", fail)
    search = optimiser([9] * 3)
    with caplog.at_level("INFO", "mobcore"):
        search.minimise(bowl)
    assert "the fit failed" in caplog.text
    assert search.y[8:].min() < search.y[:8].min()


def test_a_region_narrower_than_one_step_still_moves():
    search = optimiser([9] * 4, length=0.01, min_length=1e-9)
    search.minimise(bowl)
    assert len(np.unique(search.x, axis=0)) > 30
    assert search.y[8:].min() < search.y[:8].min()


def test_a_region_doubles_halves_and_restarts():
    search, lengths = optimiser([0, 0], successes=2, failures=2, min_length=0.5), []
    for value in [9.0] * 8 + [8, 7, 6, 5, 5, 5, 5]:
        search.tell(search.rng.random((1, 2)), np.array([value]), np.zeros(1, int))
        lengths.append(search.regions[0].length)
    assert lengths[8:] == [0.8, 1.6, 1.6, 1.6, 1.6, 0.8, 0.8]
    search.tell(search.rng.random((1, 2)), np.array([5.0]), np.zeros(1, int))
    assert search.regions[0].members == []
    assert len(search.ask(100)[0]) == 8


def test_an_interrupted_search_ends_where_an_unbroken_one_does(tmp_path):
    whole, resumed, calls = optimiser([9] * 5), optimiser([9] * 5, seed=99), iter(range(26))
    whole.minimise(bowl)
    with pytest.raises(StopIteration):
        optimiser([9] * 5).minimise(lambda x: bowl(x) + 0 * next(calls), tmp_path / "state.npz")
    resumed.minimise(bowl, tmp_path / "state.npz")
    assert np.array_equal(resumed.x, whole.x)


@pytest.mark.parametrize("knows_scenarios", [False, True])
def test_a_borrowed_observation_is_never_a_result(knows_scenarios):
    search = optimiser([9] * 4)
    x = search.space.latin(8, np.random.default_rng(5))
    search.borrow(x, np.array([bowl(point) - 100 for point in x]), knows_scenarios)
    search.minimise(bowl)
    assert sorted(search.ranked()) == list(range(8, 40))
