"""Seeded random formulas beside PyTorch, which runs the same text."""

import os
import random
import re

import random_formulas as formulas
from twin_harness import ROWS, TwinTest, torch

# FORMULA_SEEDS=50 tries more.
SEEDS = range(int(os.environ.get("FORMULA_SEEDS", 1)))
PARAMETERS = {"w": {"shape": [6, 6]}, "v": {"shape": [6]}, "shift": {"shape": [6]}}
FAMILIES = (formulas.OF_VALUES, formulas.OF_CHANNELS, formulas.OF_STEPS, formulas.OF_ROWS)


def side_by_side(firsts, others, seed):
    """A model with a branch for each formula, and each branch's text."""
    draws = random.Random(seed)
    texts = {f"f{i}": formulas.formula_of(first, others, draws) for i, first in enumerate(firsts)}
    layers = [{"type": name, "name": name, "inputs": ["input"]} for name in texts]
    layers.append({"type": "formula", "name": "all", "inputs": list(texts),
                   "forward": f"cat([{', '.join(texts)}], -1)"})
    modules = {name: {"parameters": PARAMETERS, "forward": text} for name, text in texts.items()}
    return {"modules": modules, "model": {"layers": layers}}, texts


class RandomFormulas(TwinTest):
    def agree(self, firsts, others, **settings):
        for seed in SEEDS:
            torch.manual_seed(seed)
            experiment, texts = side_by_side(formulas.patterns(*firsts), formulas.patterns(*others),
                                             seed)
            self.compare({**experiment, **settings}, torch.randn(4 * ROWS, 5, 6), texts)

    def test_functions_of_values(self):
        self.agree(FAMILIES[:1], FAMILIES[:3])

    def test_functions_along_channels(self):
        self.agree(FAMILIES[1:2], FAMILIES[:3])

    def test_functions_along_steps_and_rows(self):
        self.agree(FAMILIES[2:], FAMILIES)

    def test_portable_arithmetic(self):
        self.agree(FAMILIES[2:], FAMILIES, training={"arithmetic": "portable"})

    def test_every_function_is_tried(self):
        listed = re.findall(r"^(\w+)\(", self.netkiln("describe", "functions").stdout, re.M)
        self.assertGreater(len(listed), 150)
        used = set(re.findall(r"(\w+)\(", "".join(FAMILIES)))
        self.assertEqual(set(listed) - used,
                         {"rand", "randn", "rand_like", "randn_like", "bernoulli", "rand_beta"})
