"""Simulation of the emitted Verilog: cocotb benches, and compiled co-simulation."""
