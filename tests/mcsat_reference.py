"""McSAT straight from its definitions, slowly."""

import numpy as np


def holds(clause, values):
    return any(values[abs(literal) - 1] == (literal > 0) for literal in clause)


def break_count(clauses, values, variable):
    flipped = [value ^ (n == variable) for n, value in enumerate(values)]
    return sum(holds(clause, values) and not holds(clause, flipped) for clause in clauses)


def transition_matrix(clauses, variables, alpha, beta, k, fault_rate):
    """Eq. 4.1 and 4.2 as printed, clause by clause."""
    matrix = np.zeros((2**variables, 2**variables))
    for number, row in enumerate(matrix):
        values = [number >> n & 1 for n in range(variables)]
        clause_weights = np.exp([-holds(clause, values) / beta for clause in clauses])
        for clause, chance in zip(clauses, clause_weights / clause_weights.sum(), strict=True):
            members = np.abs(clause) - 1
            breaks = np.array([break_count(clauses, values, member) for member in members])
            weights = np.exp(-breaks * (1 + k * (breaks > 0)) / alpha)
            row[number ^ 1 << members] += (1 - fault_rate) * chance * weights / weights.sum()
        row[number ^ 1 << np.arange(variables)] += fault_rate / variables
    return matrix
