"""docs/methods.md, equation by equation, for one item, two groups and one response per student.

It works on rows, with general solvers, and shares no code with evenhand.
"""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, stats


def within(rows, *names):
    centred = rows[list(names)] - rows.groupby("first")[list(names)].transform("mean")
    return centred.to_numpy()


def gap(rows, values):
    """The gap (1), its variance under the null (2), its own variance (3), and the smaller side."""
    top = weights = null = own = 0
    sizes = np.zeros(2)
    for _, level in rows.assign(f=values).groupby("human"):
        a, b = level.f[level["first"]], level.f[~level["first"]]
        if len(a) and len(b):
            n, weight, mean = len(level), len(a) * len(b) / len(level), level.f.mean()
            top += weight * (a.mean() - b.mean())
            weights += weight
            null += weight * level.f.var()
            squares = (len(b) / n) ** 2 * ((a - mean) ** 2).sum()
            own += (squares + (len(a) / n) ** 2 * ((b - mean) ** 2).sum()) * n / (n - 1)
            sizes += len(a), len(b)
    return top / weights, null / weights**2, own / weights**2, sizes.min()


def factors(rows, declared):
    """The three factors, and the standard error of a measured one: (4) and (5)."""
    x = within(rows, "human", "machine")
    cov = x.T @ x / (len(x) - 2)
    most = 1 / max(cov[0, 1] ** 2 / cov[0, 0] / cov[1, 1], 0.25)
    if "human2" in rows and (twice := rows.human2.notna().to_numpy()).sum() >= 30:
        y = rows.human2 - rows.groupby("first").human.transform("mean")
        fit = sm.OLS(y[twice].to_numpy(), sm.add_constant(x[twice])).fit(cov_type="HC1")

        def factor(weights):
            return (cov[1] @ weights) / (cov[0] @ weights) / (cov[0, 1] / cov[0, 0])

        slope = optimize.approx_fprime(fit.params[1:], factor)
        se = np.sqrt(slope @ fit.cov_params()[1:, 1:] @ slope)
        k = np.clip(factor(fit.params[1:]), 1, 4)
        return np.clip([k - 1.96 * se, k, k + 1.96 * se], 1, most), min(se, (most - 1) / 2)
    if declared:
        share = min(cov[0, 0] / rows.human.var(), 1)
        ends = [1 / np.clip(1 - (1 - declared - x) / share, 0.25, 1) for x in (0.03, 0, -0.03)]
        if ends[1] <= most:
            return np.minimum(ends, most), 0
    return np.array([1, (1 + most) / 2, most]), 0


def coarseness(rows, factor):
    """(18), with scipy's bivariate normal."""
    r, levels = (
        np.corrcoef(within(rows, "human", "machine").T)[0, 1],
        np.union1d(rows.human, rows.machine),
    )
    if len(levels) > 21 or r >= 1 / factor:
        return 1

    def linear_share(other, correlation):
        below = [(x.to_numpy()[:, None] <= levels[:-1]).mean(0) for x in (rows.human, other)]
        a, b = stats.norm.ppf(np.clip(below, 1e-12, 1 - 1e-12))
        steps, sds = np.diff(levels), rows.human.std(ddof=0) * other.std(ddof=0)

        def miss(latent):
            normal = stats.multivariate_normal(cov=[[1, latent], [latent, 1]], allow_singular=True)
            both = np.reshape(normal.cdf(np.dstack(np.meshgrid(a, b, indexing="ij"))), (len(a), -1))
            return steps @ (both - np.outer(*below)) @ steps / sds - correlation

        latent = optimize.brentq(miss, 0, 1 - 1e-9, xtol=1e-6) if miss(1 - 1e-9) > 0 else 1
        return (
            latent * (stats.norm.pdf(a) @ steps) * (stats.norm.pdf(b) @ steps) / sds / correlation
        )

    return max(linear_share(rows.machine, r) / linear_share(rows.human, 1 / factor), 1)


def powers(z):
    return np.column_stack([z, np.clip(z, -4, 4) ** 2, np.clip(z, -4, 4) ** 3])


def odds(rows, factor):
    """Each row's chance of being the first group's, and what its variance needs: (8) to (10)."""
    x = within(rows, "human", "machine")
    r, sd = np.corrcoef(x.T)[0, 1], np.sqrt((x**2).sum(0) / (len(x) - 2))
    h, m = ((rows[["human", "machine"]] - rows[["human", "machine"]].mean()) / sd).to_numpy().T
    a, c = 1 / factor - r**2, r * (1 - 1 / factor)
    z = powers((a * h + c * m) / np.sqrt(a**2 + c**2 + 2 * r * a * c))
    first = rows["first"].to_numpy()
    apart = h[first].mean() - h[~first].mean()
    prior = np.diag(1 / (np.array([3, 0.125, 0.04]) ** 2 + (np.array([0, 0.2, 0.1]) * apart) ** 2))

    def parts(unknowns):
        chance = stats.logistic.cdf(unknowns[0] + z @ unknowns[1:])
        w = chance * (1 - chance)
        moments = powers(h) - np.average(powers(h), 0, w)
        response = moments.T @ (w[:, None] * z)
        gain = response.T @ np.linalg.pinv(moments.T @ (w[:, None] * moments), 1e-9)
        miss = gain @ moments.T @ (first - chance) - prior @ unknowns[1:]
        covariance = np.linalg.inv(gain @ response + prior)
        return np.r_[(first - chance).mean(), covariance @ miss], chance, covariance

    start = [stats.logistic.ppf(first.mean()), apart, 0, 0]
    solved = optimize.least_squares(lambda unknowns: parts(unknowns)[0], start, xtol=1e-12)
    return *parts(solved.x)[1:], z, apart


def fair_gap(rows, values, fitted):
    """What a fair scorer would show (11 and 12), and the variance of that (13)."""
    chance, covariance, z, _ = fitted
    top, weights, slope, values = 0, 0, np.zeros(3), np.asarray(values, float)
    for at in rows.groupby("human").indices.values():
        n, n_a = len(at), rows["first"].to_numpy()[at].sum()
        if 0 < n_a < n:
            f, weight = values[at], n_a * (n - n_a) / (n - 1)
            top += weight * (np.average(f, 0, chance[at]) - np.average(f, 0, 1 - chance[at]))
            slope += weight * (z[at] - z[at].mean(0)).T @ f / n
            weights += n_a * (n - n_a) / n
    return top / weights, slope @ covariance @ slope / weights**2


def least_z(estimate, variance, fair, fair_variance):
    """(14)"""
    each = (estimate - fair) / np.sqrt(variance + fair_variance)
    return 0 if each.min() < 0 < each.max() else np.abs(each).min()


def judge(data, declared=None):
    """The first group's true shift, and the z of that and of the accuracy gap."""
    rows = pd.DataFrame({k: data[k] for k in ("human", "machine", "human2") if k in data})
    rows = rows.astype(float).assign(first=data["group"] == min(data["group"]))
    (ends, factor_se), sd = factors(rows, declared), rows.human.std()
    most, middle = factors(rows.drop(columns="human2", errors="ignore"), None)[0][2], ends[1]
    is_range = not factor_se and np.allclose(ends, [1, (1 + most) / 2, most])
    hidden = 1 if is_range else coarseness(rows, middle)
    ends = np.minimum(ends * [1, 1, hidden], most)
    fits, right = [odds(rows, factor) for factor in ends], rows.human == rows.machine

    accuracy, null, _, _ = gap(rows, right * 1.0)
    fair, variance = np.array([fair_gap(rows, right, fit) for fit in fits]).T
    variance += (0.15 * fair) ** 2 + (0.015 * fits[0][3]) ** 2
    found = {"accuracy_z": least_z(accuracy, null, np.r_[fair, 0], np.r_[variance, 0])}

    shift, null, own, size = gap(rows, rows.machine / sd)
    fair, variance = np.array([fair_gap(rows, rows.machine / sd, fit) for fit in fits]).T
    apart_z = fits[0][3] * np.sqrt(len(rows) * rows["first"].var(ddof=0))
    variance = np.minimum(variance, (fair * (0.5 + 2 / abs(apart_z))) ** 2)
    if factor_se:
        slope = (fair[2] - fair[0]) / (ends[2] - ends[0])
        fair = fair[1] + slope * np.array([0, min(middle * hidden, most) - middle])
        variance = variance[1] + (slope * factor_se) ** 2

    def bounds(z):  # (15)
        half = np.sqrt(z**2 * (max(null, own) + variance) + (z**2 / (size + z**2) / sd) ** 2)
        return (shift - fair - half).min(), (shift - fair + half).max()

    return found | {
        "shift_z": least_z(shift, null, fair, variance),
        "range": ((shift - fair).min(), (shift - fair).max()),
        "interval": bounds(stats.norm.ppf(0.975)),
        "cleared": np.abs(bounds(stats.norm.ppf(0.95))).max() < 0.25,
    }
