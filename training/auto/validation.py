"""How networks do on examples from photos that they never saw. Models are chosen by these figures."""

from collections.abc import Sequence

import numpy as np

from rehue_server.enhance.auto.network import Network, choose_settings
from rehue_shared.adjustment.controls import adjust, adjust_planes
from rehue_shared.color import angle_between, delta_e, to_floats
from rehue_shared.signature.core import Core
from training.auto.examples import KINDS, Examples


def validate(networks: Sequence[Network], examples: Examples) -> str:
    """Return a table with a row for each kind of example."""
    pixels, targets, masks = np.split(to_floats(examples.pixels[:, 0]), [3, 6], axis=1)
    cores = Core.from_codes(examples.cores[:, 0])
    settings = choose_settings(networks, cores)
    results, as_twins = (
        adjust_planes(pixels, chosen, masks).clip(0, 1).mT
        for chosen in (settings, choose_settings(networks, Core.from_codes(examples.cores[:, 1])))
    )
    again = adjust(results, choose_settings(networks, cores.recolored(lambda colors: adjust(colors, settings))))
    psnr = -10 * np.log10(np.square(results - targets.mT).mean(axis=(1, 2)) + 1e-5)
    angle = angle_between(results + 0.02, targets.mT + 0.02).mean(axis=1)
    error, twin, second = (delta_e(results, other).mean(axis=1) for other in (targets.mT, as_twins, again))

    rows = [f"{'kind':10}{'PSNR':>7}{'angle':>7}{'ΔE00':>7}{'twin 90%':>10}{'again 90%':>10}"]
    for name, chosen in [*((kind, examples.kinds == index) for index, kind in enumerate(KINDS)), ("all", psnr > 0)]:
        if chosen.any():
            means = "".join(f"{figure[chosen].mean():7.2f}" for figure in (psnr, angle, error))
            rows.append(
                f"{name:10}{means}" + "".join(f"{np.quantile(moved[chosen], 0.9):10.2f}" for moved in (twin, second))
            )
    return "\n".join(rows)
