"""Small factor graphs, and their exact marginals from the whole joint table."""

import numpy as np

from coopmc.golden.workloads.bn.network import Factor, Network


def network_of(sizes, *factors):
    return Network(
        tuple(f"x{n}" for n in range(len(sizes))),
        tuple(tuple(map(str, range(size))) for size in sizes),
        tuple(Factor(tuple(scope), np.array(table, float)) for scope, table in factors),
    )


def random_network(seed, zeros=0.15, strength=1.5):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 4, 8)
    scopes = [rng.choice(8, rng.integers(1, 4), replace=False).tolist() for _ in range(11)]
    tables = [np.exp(rng.normal(0, strength, sizes[scope])) for scope in scopes]
    tables = [table * (rng.random(table.shape) > zeros) for table in tables]
    return network_of(sizes, *zip(scopes, tables, strict=True))


def opposed_network(pairs, weight):
    """x0 has odds of 3 to 1, under pairs of neighbours that each give one label that `weight`."""
    against = [[1, 1], [weight, weight]], [[weight, weight], [1, 1]]
    ties = (((0, 1 + n), against[n % 2]) for n in range(2 * pairs))
    return network_of([2] * (1 + 2 * pairs), ((0,), [3, 1]), *ties)


def joint_table(network):
    operands = [part for scope, table in network.factors for part in (table, scope)]
    for variable, size in enumerate(network.sizes):
        seen = network.evidence.get(variable)
        operands += [np.ones(size) if seen is None else np.eye(size)[seen], [variable]]
    return np.einsum(*operands, range(len(network.sizes)))


def exact_marginals(network):
    joint = joint_table(network)
    return [np.einsum(joint, range(joint.ndim), [axis]) / joint.sum() for axis in range(joint.ndim)]


def worst_error(network, posterior):
    pairs = zip(exact_marginals(network), posterior.marginals, strict=True)
    return max(np.abs(exact - sampled).max() for exact, sampled in pairs)
