"""Outside tools on the files that `generate` has written for a core named `top`."""

from coopmc.sim.simulators import find_simulator


def assert_lints(folder):
    lint = find_simulator("verilator").run(["verilator", "--lint-only", "-Wall", "top.v"], folder)
    assert lint.returncode == 0, lint.stdout


def run_plain_bench(folder, standard="-g2005"):
    icarus = find_simulator("icarus")
    built = icarus.run(["iverilog", standard, "-o", "tb", "top_tb.v", "top.v"], folder)
    assert (built.returncode, built.stdout) == (0, "")
    return icarus.run(["vvp", "tb"], folder)
