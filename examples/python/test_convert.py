"""Takes models from hmmlearn through the crate and back, and compares their scores.

Its arguments are a project whose main.rs is score.rs, and the tool. .ci/steps/92-python gives both.
"""

import csv
import json
import pickle
import subprocess
import sys
import unittest
from pathlib import Path

import convert
import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM, PoissonHMM

PROJECT, TOOL = Path(sys.argv.pop(1)), Path(sys.argv.pop(1))
STICKY = {
    "initial": [0.5, 0.3, 0.2],
    "transition": [[0.9, 0.07, 0.03], [0.1, 0.8, 0.1], [0.05, 0.15, 0.8]],
    "emission": [[0.7, 0.2, 0.05, 0.05], [0.1, 0.6, 0.2, 0.1], [0.05, 0.05, 0.2, 0.7]],
}
# Pascals and amperes.
LEVELS = {
    "means": [[101325.0, -2e-6], [101340.0, 1e-6], [101300.0, 5e-6]],
    "deviations": [[3.0, 1e-6], [4.0, 5e-7], [8.0, 2e-6]],
}


def sticky(**changes: object) -> convert.Model:
    return convert.from_json(json.dumps(STICKY | changes))


def command(*arguments: str | Path) -> str:
    return subprocess.check_output([sys.executable, convert.__file__, *arguments], text=True)


class RoundTrip(unittest.TestCase):
    def check(self, model: convert.Model) -> None:
        is_gaussian = isinstance(model, GaussianHMM)
        sequences = [model.sample(length, random_state=length)[0] for length in (1, 20, 500)]
        if is_gaussian:
            sequences = [readings.astype(np.float32).astype(np.float64) for readings in sequences]
        source, pickled = PROJECT / "src", PROJECT / "model.pkl"
        pickled.write_bytes(pickle.dumps(model))
        emissions, reading = ("Gaussian<3, 2>", "[f32; 2]") if is_gaussian else ("Categorical<3, 4>", "u8")
        (source / "types.rs").write_text(f"type Emissions = microhmm::{emissions};\ntype Reading = {reading};\n")
        (source / "literal.rs").write_text(command("literal", pickled))
        (source / "model.json").write_text(convert.to_json(model))
        (source / "sequences.json").write_text(
            json.dumps([(s if is_gaussian else s.ravel()).tolist() for s in sequences])
        )

        read, trained = json.loads(subprocess.check_output(["cargo", "run", "-q"], cwd=PROJECT))
        (PROJECT / "trained.json").write_text(json.dumps(trained["model"]))
        command("pickle", PROJECT / "trained.json", pickled)
        returned = convert.from_json(json.dumps(read["model"]))

        self.assertGreater(sum(trained["scores"]), sum(read["scores"]) + 1)
        np.testing.assert_array_equal(returned.transmat_ > 0, model.transmat_ > 0)
        if not is_gaussian:
            np.testing.assert_array_equal(returned.emissionprob_ > 0, model.emissionprob_ > 0)
        for theirs, ours in (model, read), (returned, read), (pickle.loads(pickled.read_bytes()), trained):
            for readings, score in zip(sequences, ours["scores"], strict=True):
                slack = 1e-3 + 1e-5 * readings.size if is_gaussian else 1e-4 + 5e-7 * readings.size
                self.assertAlmostEqual(theirs.score(readings), score, delta=slack)

    def test_a_model_that_hmmlearn_trained(self) -> None:
        self.check(CategoricalHMM(3, n_iter=30, random_state=1).fit(sticky().sample(1000, random_state=2)[0]))

    def test_gaussians_that_hmmlearn_trained(self) -> None:
        levels = {"means": [[-3, 0], [0, 2], [4, 1]], "deviations": [[1, 0.5], [0.3, 1], [2, 0.1]]}
        readings = sticky(emission=levels).sample(1000, random_state=2)[0]
        self.check(GaussianHMM(3, n_iter=30, random_state=1).fit(readings))

    def test_gaussians_in_any_unit(self) -> None:
        model = sticky(emission=LEVELS)
        self.assertEqual(json.loads(convert.to_json(model))["emission"], LEVELS)
        self.check(model)

    def test_zeros_and_entries_too_small_for_f32(self) -> None:
        transition = [[0.9, 0.1, 1e-200], [0, 0.9, 0.1], [0, 0, 1]]
        self.check(sticky(initial=[1, 0, 0], transition=transition, emission=[[0.5, 0.5, 1e-60, 0], *[[0.25] * 4] * 2]))


class ThroughTheTool(unittest.TestCase):
    def model_file(self, model: convert.Model) -> Path:
        pickled, image, file = (PROJECT / f"tool.{suffix}" for suffix in ["pkl", "img", "json"])
        pickled.write_bytes(pickle.dumps(model))
        command("image", pickled, image)
        subprocess.run([TOOL, "import", image, "--output", file], check=True, capture_output=True)
        return file

    def test_a_model_comes_back_from_a_model_file(self) -> None:
        for model in sticky(), sticky(emission=LEVELS):
            command("pickle", self.model_file(model), PROJECT / "back.pkl")
            returned = pickle.loads((PROJECT / "back.pkl").read_bytes())
            self.assertEqual(convert.to_json(returned), convert.to_json(model))

    def test_the_tool_decodes_as_hmmlearn_does(self) -> None:
        model, log = sticky(), PROJECT / "log.csv"
        symbols = model.sample(300, random_state=1)[0]
        np.savetxt(log, symbols, fmt="%d")
        decoded = subprocess.check_output([TOOL, "decode", self.model_file(model), log], text=True)
        states = [int(row["state"]) for row in csv.DictReader(decoded.splitlines())]
        # Paths may tie, so the tool's must have the best score.
        steps = [model.transmat_[states[:-1], states[1:]], model.emissionprob_[states, symbols.ravel()]]
        score = np.log(model.startprob_[states[0]]) + np.log(np.concatenate(steps)).sum()
        self.assertAlmostEqual(score, model.decode(symbols)[0], delta=1e-3)

    def test_chains_become_dense_and_what_hmmlearn_lacks_is_left_out_only_on_request(self) -> None:
        file = json.loads(self.model_file(sticky()).read_text())
        hmm = file["job"]["states"]["hmm"]
        chains = {"lengths": [2, 1], "moves": [[0.75, 0.25], [0.25, 0], [0, 0]], "links": [[0.125, 0.125], [0, 0]]}
        hmm |= {"transitions": {"chains": chains}, "end": [0, 0.5, 1]}
        file["job"], file["format"]["labels"] = {"classes": {"hmms": [hmm]}}, ["wave"]
        with self.assertRaisesRegex(ValueError, "end probabilities, which hmmlearn lacks"):
            convert.from_model_file(json.dumps(file))
        models = convert.from_model_file(json.dumps(file), approximate=True)
        np.testing.assert_array_equal(models["wave"].transmat_, [[0.75, 0.25, 0], [0.25, 0.5, 0.25], [0, 0, 1]])


class Refusals(unittest.TestCase):
    def test_bad_json_gets_its_cause(self) -> None:
        good = json.dumps(STICKY)
        for old, new, cause in [
            ("0.5, 0.3, 0.2", "50, 30, 20", "initial row 0 sums to 100"),
            ("0.5, 0.3, 0.2", "0.5, 0.5", "transition has the shape .3, 3., and 2 states need .2, 2."),
            ("0.07, 0.03", "0.1", "transition must be a list of rows of one length"),
            ("0.07", "-0.07", "transition row 0, column 1 is -0.07"),
            ("0.07", "NaN", "transition row 0, column 1 is nan"),
            ("0.07", '"0,07"', "transition row 0, column 1 is '0,07'"),
            ("initial", "Initial", "a model has the fields"),
            ("initial", "emission", "a field is given twice"),
            ("]]}", ']], "end": [0, 0, 0.1]}', "end probabilities"),
            (good, f"[{good}]", "a model is a JSON object"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex((TypeError, ValueError), cause):
                convert.from_json(good.replace(old, new))

    def test_bad_gaussians_get_their_cause(self) -> None:
        cases: list[tuple[dict[str, object], str]] = [
            ({"deviations": [[3, 1], [4, 0], [8, 1]]}, "deviations row 1, column 1 is 0, not a deviation"),
            ({"means": [[1e39, 0], [0, 0], [0, 0]]}, "means row 0, column 0 is 1e.39, not a finite f32"),
            ({"deviations": [[3], [4], [8]]}, "deviations has the shape .3, 1., and 3 states need .3, 2."),
            ({"weight": 0.5}, "hmmlearn has a table or"),
        ]
        for changes, cause in cases:
            with self.subTest(cause), self.assertRaisesRegex(ValueError, cause):
                sticky(emission=LEVELS | changes)

    def test_json_as_windows_saves_it_is_read(self) -> None:
        for encoding in "utf-8-sig", "utf-16":
            saved = json.dumps(STICKY, indent=2).replace("\n", "\r\n").encode(encoding)
            self.assertEqual(json.loads(convert.to_json(convert.from_json(saved))), STICKY)

    def test_an_unfit_model_gets_its_cause(self) -> None:
        never_left = sticky()
        never_left.transmat_[2] = 0
        for model, cause in [
            (CategoricalHMM(2), "fit it first"),
            (GaussianHMM(2), "fit it first"),
            (GaussianHMM(1, "full").fit(np.random.default_rng(1).normal(size=(50, 2))), "only 'diag'"),
            (PoissonHMM(2), "is a PoissonHMM"),
            (never_left, "transition row 2 sums to 0"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex((TypeError, ValueError), cause):
                convert.to_literal(model)


if __name__ == "__main__":
    unittest.main()
