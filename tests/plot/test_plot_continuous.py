"""The plots of two methods show the measures' values."""

import numpy as np
import pytest
from plot_support import get_legend_texts
from pytest import approx

import agreelib as ag


def test_bland_altman_lines_and_bands(ax):
    x, y = (column for _, column in ag.datasets.load("pefr").items())
    result = ag.bland_altman(x, y)
    parts = (result.lower, result.bias, result.upper)
    ag.plot.bland_altman(x, y, trend=True, ax=ax)
    assert ax.lines[0].get_xydata() == approx(np.c_[(x + y) / 2, x - y])
    for part, line, band in zip(parts, ax.lines[1:4], ax.patches, strict=True):
        assert line.get_ydata()[0] == part.estimate
        assert (band.get_y(), band.get_y() + band.get_height()) == approx(
            part.confidence_interval()
        )
    assert ax.get_ylabel() == "wright − mini_wright"


@pytest.mark.parametrize("design", [None, False])
def test_bland_altman_plot_uses_the_replicate_design(ax, design):
    x, y = ag.simulate.Methods(scale=1.2, noise=(2, 8)).sample(30, replicates=3, rng=1)
    result = ag.bland_altman(x, y, linked=design)
    ag.plot.bland_altman(x, y, linked=design, trend=True, ax=ax)
    assert ax.lines[1].get_ydata()[0] == result.lower.estimate
    run, rise = np.diff(ax.lines[-1].get_xydata(), axis=0)[0]
    assert rise / run == approx(result.proportional_bias.estimate)


def test_downsampling_keeps_an_outlier(ax):
    x, y = ag.simulate.Methods().sample(200_000, rng=1)
    x[7] = 400
    points = ag.plot.identity(x, y, ax=ax).lines[1].get_xydata()
    assert len(points) < 30_000 and points[:, 1].max() == 400
    assert ax.get_xlim() == ax.get_ylim()


def test_bland_altman_draws_the_intervals_of_a_clustered_result(ax):
    x, y = (np.repeat(values, 4) for values in ag.simulate.Methods().sample(20, rng=1))
    independent = ag.bland_altman(x, y, coverage=0.8)
    result = independent.clustered(np.arange(80) // 4)
    ag.plot.bland_altman(result, confidence_level=0.9, ax=ax)
    for name, band in zip(("lower", "bias", "upper"), ax.patches, strict=True):
        limits = band.get_y(), band.get_y() + band.get_height()
        assert limits == approx(getattr(result, name).confidence_interval(0.9))
        assert band.get_height() > 1.5 * np.ptp(getattr(independent, name).confidence_interval(0.9))
    assert get_legend_texts(ax) == ["90% confidence interval"]
    assert ax.get_ylabel() == "Method A − Method B"


@pytest.mark.parametrize(
    "option", [{"y": [1, 2, 3]}, {"coverage": 0.9}, {"linked": True}, {"ratio": True}]
)
def test_a_result_excludes_the_arguments_that_it_fixes(option):
    with pytest.raises(TypeError, match=rf"BlandAltman.*{next(iter(option))}"):
        ag.plot.bland_altman(ag.bland_altman([1, 2, 4], [1, 3, 3]), **option)


def test_readings_require_y():
    with pytest.raises(TypeError, match=r"^y .*list"):
        ag.plot.bland_altman([1, 2, 4])


def test_ratio_limits_are_drawn_on_a_logarithmic_axis(ax):
    x, y = (column for _, column in ag.datasets.load("pefr").items())
    ag.plot.bland_altman(x, y, ratio=True, ax=ax)
    assert ax.lines[0].get_xydata() == approx(np.c_[np.sqrt(x * y), x / y])
    heights = [line.get_ydata()[0] for line in ax.lines[1:]]
    assert heights == approx([0.77827, 0.98829, 1.25497, 1], abs=1e-5)
    assert (ax.get_yscale(), ax.get_ylabel()) == ("log", "wright / mini_wright")


def test_regression_limits_stop_where_the_sd_is_zero(ax):
    m = np.arange(1.0, 41)
    d = (-1) ** m * (m / 20) ** 4
    fit = ag.bland_altman_regression(m + d / 2, m - d / 2)
    ag.plot.bland_altman(fit, ax=ax)
    for key, line in zip(("lower", "bias", "upper"), ax.lines[1:4], strict=True):
        means, heights = line.get_xydata().T
        assert heights == approx([fit.predict_limits(mean)[key].estimate for mean in means])
    assert means[0] == approx(-fit["sd_intercept"].estimate / fit["sd_slope"].estimate, abs=0.05)


@pytest.mark.parametrize("regress", [ag.deming_regression, ag.passing_bablok_regression])
def test_method_regression_draws_the_line_and_its_band(ax, regress):
    data = ag.datasets.load("creatinine").dropna()
    fit = regress(data["serum"], data["plasma"])
    ag.plot.method_regression(fit, confidence_level=0.9, ax=ax)
    assert ax.lines[1].get_xydata() == approx(data.to_numpy())
    level, height = ax.lines[2].get_xydata()[-1]
    bias, band = fit.predict_bias(level), ax.collections[0].get_paths()[0].vertices
    assert height == approx(level + bias.estimate)
    assert np.unique(band[band[:, 0] == level, 1]) - level == approx(bias.confidence_interval(0.9))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("serum", "plasma")
