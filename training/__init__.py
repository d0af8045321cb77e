"""Builds the vocabulary and the models that ship with rehue. No part of the wheel."""
