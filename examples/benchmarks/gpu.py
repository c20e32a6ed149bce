"""Times phase 1 of the neural learners on the CPU and on a GPU, by the clock."""

import os
import time
from itertools import product

import torch
from pages import markdown, write_into_docs

from castle_rit import DAG_GNN_RIT, MetricsConceptDAG, NotearsNonlinearRIT, datasets

SIZES = [(20, 1000), (50, 10_000)]


def timed(learner, device, columns, rows):
    data, truth = datasets.simulate_nonlinear(datasets.random_dag(columns, 2 * columns), rows)
    model = learner(device_type=device, orientation=None, progress=False)
    start = time.perf_counter()
    model.learn(data)
    seconds = time.perf_counter() - start
    shd = MetricsConceptDAG(model.causal_matrix, truth).metrics["shd"]
    print(learner.__name__, device, columns, rows, f"{seconds:.1f} s, SHD {shd}", flush=True)
    return f"{seconds:.1f}", shd


def main():
    learners, rows = [NotearsNonlinearRIT, DAG_GNN_RIT], []
    for learner, device in product(learners, ["cpu", "gpu"]):
        timed(learner, device, 3, 100)  # loads the code
    for (columns, length), learner in product(SIZES, learners):
        cpu, gpu = (timed(learner, device, columns, length) for device in ("cpu", "gpu"))
        rows.append([f"`{learner.__name__}`", f"{length:,} × {columns}", *cpu, *gpu])
    text = markdown(["learner", "table", "CPU, s", "SHD", "GPU, s", "SHD"], rows)
    text += (
        f"\n\n{torch.cuda.get_device_name()}, {os.cpu_count()} cores, torch {torch.__version__}."
    )
    print(text)
    write_into_docs("gpu", text)


if __name__ == "__main__":
    main()
