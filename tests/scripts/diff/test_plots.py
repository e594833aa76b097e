"""Plots of a few points, and plots of the data themselves."""

import pytest
from script_samples import DATA, PYPLOT

pytestmark = [pytest.mark.needs_r("MASS"), pytest.mark.slow]


def verdicts(ports):
    return [port.verdict for port in ports]


def test_a_few_points_differ_if_their_coordinates_are_paired_otherwise(diff):
    r = "p <- cbind(c(3, 2, 5, 10), c(2, 7, 3.5, 4))\nplot(p)"
    port = PYPLOT + "p = np.array([[3, 2, 5, 10], [2, 7, {}]])\nplt.scatter(p[0], p[1])"

    assert verdicts(diff(r, *map(port.format, ("3.5, 4", "4, 3.5")))) == ["agree", "disagree"]


def test_two_profiles_differ_if_they_exchange_their_ends_or_stop_short(diff):
    r = "a <- c(0, 2, 3, 2); b <- c(3, 2, 2, 1)\nplot(a, type = 'l')\nlines(b)"
    rows = "[0, 2, 3, 2], [3, 2, 2, 1]", "[0, 2, 3, 1], [3, 2, 2, 2]", "[0, 2, 3], [3, 2, 2]"
    ports = (f"{PYPLOT}rows = np.array([{each}])\nplt.plot(rows.T)" for each in rows)

    assert verdicts(diff(r, *ports)) == ["agree", "disagree", "disagree"]


def test_a_scatter_plot_of_the_data_must_have_all_of_their_rows(diff, tmp_path):
    (tmp_path / "d.txt").write_text("".join(f"{k * k % 17 + 0.5} {k**3 % 23}\n" for k in range(12)))
    r = "d <- read.table('d.txt')\nplot(d[, 1], d[, 2])\nprint(sd(c(1, 5, 7)))"
    port = PYPLOT + "d = np.loadtxt('d.txt', skiprows={})\nplt.scatter(d[:, 0], d[:, 1])\n"
    port += "print(np.std([1, 5, 7], ddof=1))"
    ports = diff(r, port.format(0), port.format(1))

    assert verdicts(ports) == ["agree", "disagree"]
    assert ports[1].results[0].reason == "The port's plot lacks some of R's 12 points."


def test_data_that_the_port_holds_do_not_stand_for_a_line_that_its_plot_lacks(diff):
    r = "a <- c(1.5, 4, 2.5, 6); b <- c(3, 2.5, 7, 1)\nplot(a, type = 'l')\nlines(b)"
    port = PYPLOT + "a = np.array([1.5, 4, 2.5, 6]); b = np.array([3, 2.5, 7, 1])\nplt.plot(b)"

    assert diff(r, port).verdict == "unchecked"


def test_half_of_a_matrix_of_scatter_plots_shows_all_of_it(diff):
    port = f"""{PYPLOT}for i, j in (0, 1), (0, 2), (1, 2):
    plt.figure(); plt.scatter(np.exp(X[:, i]), np.exp(X[:, j]))"""
    assert diff(f"{DATA}pairs(exp(X))", port).verdict == "agree"


def test_a_scatter_plot_with_its_axes_exchanged_differs(diff):
    r = f"{DATA}plot(x, exp(y))\nbarplot(c(sd(x), sd(y)))"
    bars = "plt.figure(); plt.barh([0, 1], [x.std(ddof=1), y.std(ddof=1)])"
    drawn = (f"{PYPLOT}plt.scatter({axes})\n{bars}" for axes in ("x, np.exp(y)", "np.exp(y), x"))

    assert verdicts(diff(r, *drawn)) == ["agree", "disagree"]


@pytest.mark.parametrize("grid", ["t, t, ", ""])
def test_a_surface_with_its_axes_exchanged_differs(diff, grid):
    r = f"t <- seq(1, 2, 0.05); z <- outer(t, t, function(a, b) sin(a + 2 * b)); contour({grid}z)"
    port = (
        PYPLOT + "t = np.linspace(1, 2, 21); z = np.sin(t[:, None] + 2 * t)\nplt.contour(t, t, {})"
    )

    assert verdicts(diff(r, port.format("z.T"), port.format("z"))) == ["agree", "disagree"]


def test_points_in_groups_count_as_one_plot_and_the_wrong_group_is_blamed(diff, tmp_path):
    rows = (f"{k * k % 17 + k / 50} {k**3 % 23 + 0.5} {k**5 % 31 + 0.25}\n" for k in range(30))
    (tmp_path / "d.txt").write_text("".join(rows))
    r = "d <- read.table('d.txt')\nplot(d[, 1], d[, 2])\nprint(sd(c(1, 5, 7)))"
    port = PYPLOT + "d = np.loadtxt('d.txt'); print(np.std([1, 5, 7], ddof=1))\n"
    port += "plt.scatter(d[{0}:15, 0], d[{0}:15, {1}])\nplt.scatter(d[15:, 0], d[15:, {1}])"
    ports = diff(r, port.format(0, 1), port.format(0, 2), port.format(1, 1))

    assert verdicts(ports) == ["agree", "disagree", "disagree"]
    assert ports[2].findings[0][0].python_line == port.count("\n")


def test_evenly_spaced_places_may_be_counted_anew_but_not_moved_or_turned(diff):
    r = "t <- seq(0.5, 3, length.out = 12)\nplot(t, sin(t) * t)"
    port = PYPLOT + "t = np.linspace(0.5, 3, 12); y = np.sin(t) * t\nplt.scatter({})"
    axes = "t, y", "np.arange(12), y", "np.linspace(0.5, 3, 12, endpoint=False), y", "y, t"

    assert verdicts(diff(r, *map(port.format, axes))) == ["agree", "agree", "disagree", "disagree"]


def test_a_segment_must_join_the_same_two_points(diff):
    r = "p <- cbind(c(3, 2, 1.5, 0.4, 10), c(2, 7, 3.5, 4.4, 4))\nplot(p)\n"
    r += "segments(p[3, 1], p[3, 2], p[4, 1], p[4, 2])"
    port = PYPLOT + "p = np.array([[3, 2, 1.5, 0.4, 10], [2, 7, 3.5, 4.4, 4]])\n"
    port += "plt.scatter(*p)\nplt.plot(*p[:, {}])"

    assert verdicts(diff(r, *map(port.format, ("2:4", "3:5")))) == ["agree", "disagree"]
