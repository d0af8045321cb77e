import numpy as np
import pytest

from rehue.corrections.mismatch import MismatchCorrection, Piece
from rehue.rendering import render_pixels
from rehue.restore.fit.paper import fit_linear, fit_piecewise
from rehue_shared.choices import Model, Space
from support.pictures import picture
from support.scenes import distance, gray, lay, lit, match_for, restored, sampled, within

CORNERS = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])


def flat(level, centroid):
    return Piece(centroid=centroid, planes=[(0, 0, level)] * 3)


def test_equation_5_by_hand():
    # XᵀX = 4I, so the coefficients are Xᵀd / 4.
    differences = np.array([[0, 1, 3], [0, 1, 5], [4, 1, 5], [0, 1, 3]], float)
    (piece,) = fit_linear(CORNERS, differences)
    assert piece.planes == ((1, 1, 1), (0, 0, 1), (1, 0, 4))


def test_equations_6_and_7_by_hand():
    # A saddle has a global fit of 0. A cluster of one of the four has λ = 4, and its update is x·d / (|x|² + λ).
    pieces = fit_piecewise(CORNERS, np.outer([7.0, -7, 7, -7], np.ones(3)), CORNERS / 2)
    assert [piece.centroid for piece in pieces] == [tuple(corner) for corner in CORNERS]
    assert [piece.planes[0] for piece in pieces] == [(-1, -1, 1), (-1, 1, -1), (1, 1, 1), (1, -1, -1)]


def test_equation_8_by_hand():
    # At distances 1 and 3, the shares are 3/4 and 1/4.
    correction = MismatchCorrection(space=Space.RGB, pieces=(flat(8, (0, 0)), flat(4, (4, 0))))
    assert correction.mismatch(np.array([0.0, 1, 2, 4]), np.zeros(4))[:, 0] == pytest.approx([8, 7, 6, 4])


def test_equation_2_by_hand():
    piece = Piece(centroid=(0, 0), planes=((40 / 255, 0, 0), (0, 40 / 255, 0), (0, 0, 10 / 255)))
    result = render_pixels(np.full((2, 4, 3), 100, np.uint8), MismatchCorrection(space=Space.RGB, pieces=(piece,)))
    assert result[0, :, 0].tolist() == [130, 110, 90, 70]
    assert result[:, 0, 1:].tolist() == [[110, 90], [90, 90]]


def test_k_means_moves_its_seeds_and_drops_an_empty_cluster():
    places = np.array([[0.0, 0], [0, 1], [1, 0], [9, 9], [9, 8]])
    pieces = fit_piecewise(places, np.zeros((5, 3)), np.array([[-1.0, -1], [1, 1], [50, 50]]))
    assert np.array([piece.centroid for piece in pieces]) == pytest.approx(
        np.array([[1 / 3, 1 / 3], [9, 8.5]]), abs=1e-4
    )


def test_keypoints_on_one_line_give_no_slope_across_it():
    places = np.array([[-1, 0.5], [0, 0.501], [1, 0.5]])
    (piece,) = fit_linear(places, np.outer([0.0, 0.3, 0.0], np.ones(3)))
    assert piece.planes[0] == pytest.approx((0, 0, 0.1), abs=1e-3)


@pytest.mark.parametrize("space", Space)
@pytest.mark.parametrize("model", [Model.LINEAR, Model.PIECEWISE])
def test_the_error_falls(model, space):
    scene = lay(picture("cat"))
    result = restored(lit(scene), sampled(match_for(picture("cat")), picture("cat")), model=model, space=space)
    assert distance(result.pixels, scene, within()) < 0.5 * distance(lit(scene), scene, within())


@pytest.mark.parametrize("space", Space)
def test_a_gray_photo_gets_its_intensity_or_on_request_its_color(space):
    scene, match = lay(picture("cat")), sampled(match_for(picture("cat")), picture("cat"))
    photo = gray(lit(scene))
    plain, colored = (restored(photo, match, model=Model.LINEAR, space=space, colorize=c) for c in (False, True))
    assert np.ptp(plain.pixels, axis=2).max() <= 1
    assert distance(plain.pixels, gray(scene), within()) < 0.4 * distance(photo, gray(scene), within())
    assert distance(colored.pixels, scene, within()) < 0.5 * distance(plain.pixels, scene, within())
    assert (plain.fit.correction.colorizes, colored.fit.correction.colorizes) == (False, True)


def test_the_global_part_is_the_shift_amid_the_keypoints():
    piece = Piece(centroid=(0.5, 0), planes=((0.2, 0.3, 0.1),) * 3)
    assert MismatchCorrection(space=Space.RGB, pieces=(piece,)).overall().pieces[0].planes == ((0, 0, 0.2),) * 3
