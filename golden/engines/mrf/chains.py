"""The host's side: a grid's chains, each on an engine of its own."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.device import Device
from coopmc.golden.engines.mrf.costs import CostModel
from coopmc.golden.engines.mrf.spec import MrfEngineSpec
from coopmc.golden.workloads.grid.chain import Plan, Run
from coopmc.golden.workloads.grid.marginals import LabelCounts
from coopmc.golden.workloads.grid.model import GridModel, Labels


def run_on_engines(
    model: GridModel,
    starts: Sequence[Labels],
    plan: Plan,
    backend: EngineBackend,
    seed: int,
    threads: int = 1,
    watch: Callable[[int, Labels], None] = lambda sweep, labels: None,
) -> Run:
    """As `run_chains`. Energies are those of the model's own costs, not of the rounded ones."""
    costs = CostModel(model, starts[0], plan.temperatures, plan.burn_in is not None)
    spec = backend.engine_for(MrfEngineSpec, costs)
    codes = costs.quantised(spec.cost_bits, spec.edge_bits)
    frame, raster = spec.frame(codes), spec.raster(*costs.start.shape)
    energies = np.empty((len(starts), len(plan.temperatures)))
    counts, seconds = LabelCounts(model.data.shape, plan.burn_in), 0.0

    def swept(beta: int, device: Device) -> Labels:
        device.set("beta", beta)
        device.run(1, frame)
        return raster.ungrouped(spec.label_memory.unpack(device.report()))[:, : raster.columns]

    with backend.devices(spec, seed, len(starts)) as devices, ThreadPoolExecutor(threads) as pool:
        for device, start in zip(devices, starts, strict=True):
            device.load(spec.grid_image(codes, start))
        for sweep, beta in enumerate(spec.betas(costs).tolist()):
            started = time.perf_counter()
            labels = np.array(list(pool.map(partial(swept, beta), devices)), np.int32)
            seconds += time.perf_counter() - started
            energies[:, sweep] = [model.energy(chain) for chain in labels]
            counts.add(sweep, labels)
            watch(sweep, labels)
    return Run(labels, energies, counts.marginals(), seconds)
