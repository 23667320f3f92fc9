import numpy as np
from hypothesis import given
from pytest import approx

from qbe_py.evaluation import bootstrap
from support import scoring as plain


@given(plain.trial_tables())
def test_a_replicate_is_the_metric_of_the_drawn_queries(table):
    draws = bootstrap.resamples(len(table))[:3]
    replicates = bootstrap.replicates(plain.outcomes_of(table), 2.0, draws)
    for number, counts in enumerate(draws):
        drawn = [table[query] for query in np.repeat(range(len(table)), counts.astype(int))]
        assert {name: values[number] for name, values in replicates.items()} == approx(
            {
                "map": np.mean([plain.average_precision(row) for row in drawn]),
                "p_at_n": np.mean([plain.precision_at_n(row) for row in drawn]),
                "eer": plain.eer(drawn),
                "mtwv": plain.mtwv(drawn, 2.0),
            },
            abs=1e-9,
        )


def test_thinning_the_thresholds_barely_moves_a_replicate(tmp_path, monkeypatch):
    outcomes = plain.outcomes_of(plain.write_split(tmp_path, 0, recordings=1500)[2])
    draws = bootstrap.resamples(len(outcomes.queries))[:50]
    assert outcomes.targets.sum() > 3 * bootstrap.THRESHOLDS
    thinned = bootstrap.replicates(outcomes, 12.49, draws)
    monkeypatch.setattr(bootstrap, "THRESHOLDS", 10**6)
    for name, exact in bootstrap.replicates(outcomes, 12.49, draws).items():
        assert thinned[name] == approx(exact, abs=0.003)
