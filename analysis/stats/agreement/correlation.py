"""Correlations between raters.

Intervals are formed on Fisher's z scale. The standard error is the asymptotic one, which allows for ties and skew, but
never less than the usual small-sample formula.
"""

from itertools import combinations

import numpy as np
from scipy.special import ndtr, ndtri

from analysis.stats.agreement.ratings import IntArray, Ratings
from analysis.stats.estimate import Estimate, FloatArray

Z = float(ndtri(0.975))
FEWEST_ITEMS = 3
DIGITS = 9
"""Means that are equal must tie, whatever the order in which their ratings were added."""


def spearman(x: FloatArray, y: FloatArray, *, item: IntArray | None = None) -> Estimate:
    """Spearman's rho. Pairs that have the same `item` are not independent, and count as one in n and the interval."""
    n = len(x) if item is None else len(np.unique(item))
    if reason := _obstacle(x, y, n):
        return Estimate.undefined(reason, n=n)
    rho, influence = _rho(_codes(x), _codes(y))
    return _rho_estimate(rho, influence if item is None else np.bincount(item, influence).astype(float), n=n)


def pearson(x: FloatArray, y: FloatArray) -> Estimate:
    """Pearson's r of independent pairs. Its least standard error is Fisher's (1921), 1 / √(n − 3)."""
    n = len(x)
    if reason := _obstacle(x, y, n):
        return Estimate.undefined(reason, n=n)
    u, v = ((each - each.mean()) / each.std() for each in (x, y))
    r = float((u * v).mean())
    return _fisher(r, (u * v - r * (u**2 + v**2) / 2) / n, least_variance=1 / (n - 3) if n > 3 else np.inf, n=n)


def mean_pairwise_spearman(ratings: Ratings) -> Estimate:
    """The mean of Spearman's rho over all pairs of raters who rated the same items; with two raters, their rho."""
    columns, n = ratings.matrix().T, ratings.item_count
    if reason := next(filter(None, (_obstacle(column, column, n) for column in columns)), None):
        return Estimate.undefined(reason, n=n)
    pairs = list(combinations(map(_codes, columns), 2))
    total, influences = 0.0, np.zeros(n)
    for rho, influence in (_rho(x, y) for x, y in pairs):
        total, influences = total + rho, influences + influence
    return _rho_estimate(total / len(pairs), influences / len(pairs), n=n, pairs=len(pairs))


def spearman_with_the_rest(ratings: Ratings) -> Estimate:
    """Each rating against the mean of the item's other ratings, pooled over all raters."""
    shared = ratings.shared
    if reason := ratings.obstacle():
        return Estimate.undefined(reason, n=shared.item_count)
    return spearman(shared.value, shared.mean_of_others(), item=shared.item)


def kendall(x: FloatArray, y: FloatArray) -> Estimate:
    """Kendall's tau-b. Its least standard error is that of Fieller, Hartley and Pearson (1957), widened for ties."""
    n = len(x)
    if reason := _obstacle(x, y, n):
        return Estimate.undefined(reason, n=n)
    a, b = sorted((_codes(x), _codes(y)), key=np.max)
    net = _net_concordance(a, b)
    untied_a, untied_b = n - np.bincount(a)[a], n - np.bincount(b)[b]
    scale = np.sqrt(float(untied_a.sum()) * float(untied_b.sum()))
    tau = net.sum() / scale
    influence = 2 * net / scale - tau * (untied_a / untied_a.sum() + untied_b / untied_b.sum())
    least_variance = 0.437 * _tie_factor(a) * _tie_factor(b) / (n - 4) if n > 4 else np.inf
    return _fisher(float(tau), influence, least_variance=least_variance, n=n)


def _tie_factor(codes: IntArray) -> float:
    """How much ties raise the variance of tau-b between unrelated raters."""
    shares = np.bincount(codes) / len(codes)
    return (1 - (shares**3).sum()) / (1 - (shares**2).sum())


def _obstacle(x: FloatArray, y: FloatArray, n: int) -> str | None:
    if n < FEWEST_ITEMS:
        return f"fewer than {FEWEST_ITEMS} shared items" if n else "no overlap: no shared items"
    constant = min(np.ptp(x.round(DIGITS)), np.ptp(y.round(DIGITS))) == 0
    return "no variation: one side is the same for every item" if constant else None


def _codes(values: FloatArray) -> IntArray:
    return np.unique(values.round(DIGITS), return_inverse=True)[1]


def _share_below(codes: IntArray, weights: FloatArray | None = None) -> FloatArray:
    """For each point, the weight of the points below it and half that of its equals, ÷ n."""
    totals = np.bincount(codes, weights)
    return (totals.cumsum() - totals / 2)[codes] / len(codes)


def _rho(x: IntArray, y: IntArray) -> tuple[float, FloatArray]:
    """Rho, and how far each point moves it: directly, and by shifting the other points' ranks."""
    u, v = _share_below(x) - 0.5, _share_below(y) - 0.5
    u_spread, v_spread = u.std(), v.std()
    u, v = u / u_spread, v / v_spread
    rho = float((u * v).mean())
    through_ranks = _share_below(x, v - rho * u) / u_spread + _share_below(y, u - rho * v) / v_spread
    influence = u * v - rho * (u**2 + v**2) / 2 - through_ranks
    return rho, (influence - influence.mean()) / len(x)


def _rho_estimate(rho: float, influence: FloatArray, *, n: int, pairs: int = 1) -> Estimate:
    """The least standard error is Bonett and Wright's (2000)."""
    return _fisher(rho, influence, least_variance=(1 + rho**2 / 2) / (n - 3) / pairs if n > 3 else np.inf, n=n)


def _net_concordance(few: IntArray, many: IntArray) -> FloatArray:
    """For each point, the points that are concordant with it less the discordant, one row of their table at a time."""
    net, totals = np.empty(len(few)), np.bincount(many)
    below = np.zeros_like(totals)
    for points in np.split(np.argsort(few, kind="stable"), np.bincount(few).cumsum()[:-1]):
        row = np.bincount(many[points], minlength=len(totals))
        signed = below - (totals - below - row)
        net[points] = (2 * signed.cumsum() - signed - signed.sum())[many[points]]
        below += row
    return net


def _fisher(r: float, influence: FloatArray, *, least_variance: float, n: int) -> Estimate:
    if abs(r) > 1 - 1e-12:
        return Estimate(float(np.sign(r)), n)
    if np.isinf(least_variance):
        return Estimate(r, n)
    z, error = np.arctanh(r), np.sqrt(max(float(influence @ influence) / (1 - r**2) ** 2, least_variance))
    return Estimate(
        r, n, float(np.tanh(z - Z * error)), float(np.tanh(z + Z * error)), float(2 * ndtr(-abs(z) / error))
    )
