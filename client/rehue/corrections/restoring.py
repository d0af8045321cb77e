"""The kinds of correction that `restore` ends in."""

from rehue.corrections.light import GlobalCorrection, LightCorrection
from rehue.corrections.mismatch import MismatchCorrection

RestoreCorrection = LightCorrection | GlobalCorrection | MismatchCorrection
