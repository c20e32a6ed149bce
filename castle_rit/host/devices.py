"""Where the neural learners run, and how large a table they take."""

import torch

from castle_rit._runtime.notices import warn
from castle_rit.gradient.problem import Problem
from castle_rit.host.options import check_choice
from castle_rit.inputs.limits import MAX_NEURAL_COLUMNS, check_limit


def device_for(device_type: str, device_ids: object) -> torch.device:
    """The device that gCastle's two keywords name. The environment is left as it is."""
    check_choice("device_type", device_type, ["cpu", "gpu", "cuda"])
    if device_type == "cpu":
        return torch.device("cpu")
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if not count:
        raise ValueError(f"device_type={device_type!r}, but torch finds no GPU. Use 'cpu'.")
    ids = [part.strip() for part in str(device_ids or 0).strip("[](),").split(",")]
    if not all(part.isdigit() and int(part) < count for part in ids):
        raise ValueError(f"device_ids={device_ids!r}, but the GPUs are numbered 0 to {count - 1}.")
    if len(ids) > 1:
        warn(f"A learner runs on one GPU: of device_ids={device_ids!r}, only {ids[0]} is used.")
    return torch.device("cuda", int(ids[0]))


def check_neural_size(problem: Problem) -> None:
    columns, cure = len(problem.labels), "NotearsRIT takes more."
    check_limit(columns, MAX_NEURAL_COLUMNS, "encoded columns for a neural learner", cure)
