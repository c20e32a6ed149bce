"""Fit the probabilities and the lexicon, and score each real table with a fit that left it out."""

import json
import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import command
from pages import write_into_docs

COEFFICIENTS = Path(__file__).parents[2] / "castle_rit" / "evidence" / "coefficients.json"


FOLDS = 10


def held_out(base, real, simulated):
    """For each edge between two tiers, the chance given to its true direction, and if it has it:
    from the data alone, and with the names."""
    import cases
    import fitting
    import lexicon

    from castle_rit import NotearsRIT
    from castle_rit.advice.names import beliefs_by
    from castle_rit.evidence.verdicts import verdicts_of, with_beliefs
    from castle_rit.host.options import belief_odds

    tiers, by_data, with_names = lexicon.ordered_tiers(), [], []
    for fold in range(FOLDS):
        others = [example for k, example in enumerate(real) if k % FOLDS != fold]
        coefficients = fitting.with_real_tables(base, others, simulated)
        words = lexicon.lexicon_from(lexicon.written_tiers() + [tiers[e.key] for e in others])
        for example in real[fold::FOLDS]:
            table = NotearsRIT().read(cases.load(example.key).data)
            believed = alone = verdicts_of(example.measures, coefficients)
            if beliefs := beliefs_by(words, {name: name for name in table.names}):
                believed = with_beliefs(alone, example.measures, belief_odds(beliefs, table, ()))
            judged = (alone.dag | alone.dag.T) & example.truth
            by_data += zip(alone.direction[judged], alone.dag[judged])
            with_names += zip(believed.direction[judged], believed.dag[judged])
    return by_data, with_names


def main():
    parser = command.parser_for(__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="how many tables to learn at once")
    arguments = parser.parse_args()
    command.set_up(arguments)
    warnings.simplefilter("ignore")

    import cases
    import chances
    import fitting
    import lexicon
    import training

    groups = cases.ordered_keys(), training.simulated_keys()
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("fork")) as pool:
        real, simulated = (list(pool.map(fitting.example_of, keys)) for keys in groups)
    base = fitting.from_simulations(simulated)
    coefficients = fitting.with_real_tables(base, real, simulated)
    COEFFICIENTS.write_text(json.dumps(coefficients, indent=2) + "\n")
    lexicon.write(
        lexicon.lexicon_from([*lexicon.written_tiers(), *lexicon.ordered_tiers().values()])
    )
    print(text := chances.report(*held_out(base, real, simulated), groups[0]))
    write_into_docs("held_out", text)


if __name__ == "__main__":
    main()
