import numpy as np


def centre(x):
    return x - x.mean(axis=0)


def ledoit_wolf(x):
    xc = centre(x)
    n, p = x.shape
    s = xc.T @ xc / n
    mu = np.trace(s) / p
    d2 = np.sum((s - mu * np.eye(p)) ** 2)
    b2 = sum(np.sum((np.outer(row, row) - s) ** 2) for row in xc) / n**2
    weight = min(b2 / d2, 1)
    return {"estimate": weight * mu * np.eye(p) + (1 - weight) * s, "weight": weight}


def stein_loss(estimate, truth):
    ratio = estimate @ np.linalg.inv(truth)
    return np.trace(ratio) - np.log(np.linalg.det(ratio)) - len(truth)


def main():
    rng = np.random.default_rng(3)
    truth = np.diag(np.arange(1, 7))
    small = rng.multivariate_normal(np.zeros(6), truth, 12)
    large = rng.multivariate_normal(np.zeros(6), truth, 80)
    fit_small = ledoit_wolf(small)
    fit_large = ledoit_wolf(large)
    losses = [stein_loss(fit["estimate"], truth) for fit in (fit_small, fit_large)]
    print(losses)


if __name__ == "__main__":
    main()
