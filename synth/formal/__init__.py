"""Formal proofs of the emitted Verilog."""
