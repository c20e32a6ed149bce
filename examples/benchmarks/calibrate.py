"""Fit the probabilities, and score each real table with a fit that left it out."""

import json
import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import command
from pages import write_into_docs

COEFFICIENTS = Path(__file__).parents[2] / "castle_rit" / "evidence" / "coefficients.json"


def held_out(base, real, simulated):
    """For each edge between two tiers, the chance given to its true direction; and if it has it."""
    import fitting

    from castle_rit.evidence.verdicts import verdicts_of

    for table in real:
        others = [example for example in real if example is not table]
        verdicts = verdicts_of(table.measures, fitting.with_real_tables(base, others, simulated))
        judged = (verdicts.dag | verdicts.dag.T) & table.truth
        yield from zip(verdicts.direction[judged], verdicts.dag[judged])


def main():
    parser = command.parser_for(__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="how many tables to learn at once")
    arguments = parser.parse_args()
    command.set_up(arguments)
    warnings.simplefilter("ignore")

    import cases
    import chances
    import fitting
    import training

    groups = cases.ordered_keys(), training.simulated_keys()
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("fork")) as pool:
        real, simulated = (list(pool.map(fitting.example_of, keys)) for keys in groups)
    base = fitting.from_simulations(simulated)
    coefficients = fitting.with_real_tables(base, real, simulated)
    COEFFICIENTS.write_text(json.dumps(coefficients, indent=2) + "\n")
    print(text := chances.report(list(held_out(base, real, simulated)), groups[0]))
    write_into_docs("held_out", text)


if __name__ == "__main__":
    main()
