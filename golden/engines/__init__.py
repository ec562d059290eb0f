"""Whole accelerators: their specs, registers, images and bit-exact models."""
