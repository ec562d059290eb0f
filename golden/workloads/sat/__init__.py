"""Boolean satisfiability: McSAT, and DPLL to compare it with."""
