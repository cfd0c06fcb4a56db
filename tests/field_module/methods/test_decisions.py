import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.utils.estimator_checks import check_estimator

from field_module.methods.decisions import (
    ChoquetIntegral,
    DempsterShafer,
    FuzzyMulticriteria,
    SugenoIntegral,
    solve_lambda,
)
from field_module.methods.fusion import choquet_integral, dempster_shafer, fuzzy_closeness, sugeno_integral

METHODS = (ChoquetIntegral, SugenoIntegral, DempsterShafer, FuzzyMulticriteria)
# (1 + 1/4)(1 + 1/3)(1 + 1/5) = 2, so λ = 1. The supports fall in the order first, third, second, and the
# leading sets measure 1/4, then 1/4 + 1/5 + 1/20 = 1/2, then 1.
DENSITIES, SUPPORTS = np.array([1 / 4, 1 / 3, 1 / 5]), np.array([0.9, 0.2, 0.6])


@pytest.mark.parametrize(
    ("densities", "expected"),
    # For two densities a and b, λ = (1 − a − b) / ab.
    [([0.2, 0.4], 5), ([0.6, 0.8], -5 / 6), ([0.3, 0.7], 0), (DENSITIES, 1)],
)
def test_lambda_is_the_root_worked_out_on_paper(densities, expected):
    assert solve_lambda(np.array(densities)) == pytest.approx(expected)


def test_choquet_integral_of_the_worked_example():
    # 0.2 × 1 + (0.6 − 0.2) × 1/2 + (0.9 − 0.6) × 1/4. The paper's equation 6 would give 1.175.
    assert choquet_integral(SUPPORTS, DENSITIES, 1) == pytest.approx(0.475)


def test_sugeno_integral_of_the_worked_example():
    # max(min(0.9, 1/4), min(0.6, 1/2), min(0.2, 1))
    assert sugeno_integral(SUPPORTS, DENSITIES, 1) == pytest.approx(0.5)


def test_choquet_integral_is_the_weighted_mean_when_densities_sum_to_one():
    assert choquet_integral(SUPPORTS, np.array([0.5, 0.3, 0.2]), 0) == pytest.approx(0.45 + 0.06 + 0.12)


def test_dempster_shafer_of_the_worked_example():
    # The first attribute lies 0 and 1 from the means: Φ = 2/3 and 1/3, so the beliefs are
    # (4/9) / (1 − 2/9) = 4/7 and (1/9) / (1 − 2/9) = 1/7. The second lies midway: (1/4) / (3/4) for both.
    found = dempster_shafer(np.array([[0.0, 0.5]]), np.array([[0.0, 0.0], [1.0, 1.0]]))
    assert found[0] == pytest.approx([4 / 21, 1 / 21])


def test_fuzzy_closeness_of_the_worked_example():
    # Criterion 1 rates (0.6, 0.7, 0.8) and (0.2, 0.3, 0.4); over 0.8 and times 0.8, they stay so.
    # Criterion 2 rates 0.25 and 0.5 crisply; over 0.5 and times 0.2, they are 0.1 and 0.2.
    def root_mean_square(*values):
        return math.sqrt(sum(value**2 for value in values) / 3)

    worst = (root_mean_square(0.6, 0.7, 0.8) + 0.1, root_mean_square(0.2, 0.3, 0.4) + 0.2)
    best = (root_mean_square(0.4, 0.3, 0.2) + 0.9, root_mean_square(0.8, 0.7, 0.6) + 0.8)

    supports, spreads = np.array([[[0.7, 0.25], [0.3, 0.5]]]), np.array([[0.1, 0.1], [0, 0]])
    found = fuzzy_closeness(supports, np.array([0.8, 0.2]), spreads)

    assert found[0] == pytest.approx([w / (w + b) for w, b in zip(worst, best, strict=True)])


@given(arrays(float, 6, elements=st.floats(0, 1)), arrays(float, 6, elements=st.floats(0.005, 0.99)))
def test_an_integral_lies_between_the_least_and_the_greatest_support(supports, densities):
    for integral in (choquet_integral, sugeno_integral):
        found = integral(supports, densities, solve_lambda(densities))
        assert supports.min() - 1e-5 <= found <= supports.max() + 1e-5


@pytest.mark.parametrize("method", METHODS)
def test_the_best_attributes_are_those_that_tell_the_classes_apart(method):
    rng = np.random.default_rng(0)
    labels, table = np.repeat(["grass", "broad"], 200), rng.normal(size=(400, 6))
    table[:200, [1, 4]] += 3
    table[:, 4] = np.exp(3 * table[:, 4])  # Hu moments have such tails.

    fitted = method(best=2).fit(table[::2], labels[::2])

    assert fitted.arrays_["chosen"].tolist() == [1, 4]
    assert fitted.score(table[1::2], labels[1::2]) > 0.94


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("method", METHODS)
def test_each_method_is_a_scikit_learn_estimator(method):
    unmet = {"check_sample_weight_equivalence_on_dense_data": "Ranks count samples, not their weights."}
    if method is SugenoIntegral:
        unmet["check_classifiers_train"] = "With two attributes it gives so few values that classes tie."
    check_estimator(method(), expected_failed_checks=unmet)
