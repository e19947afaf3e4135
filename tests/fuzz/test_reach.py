"""A family is only worth its time if its programs get the transformations that it is there to check."""

from dataclasses import dataclass

import pytest
from systems import HAS_AVX2

from . import campaign
from .idioms import family, neighbours, ordered, tiles
from .program import Configuration, Program
from .sandbox import Sandbox

NOTES = {
    tiles.contraction: ["rows are jammed", "is packed", "loops are reordered", "it is part"],
    tiles.neighbourhood: ["the interior runs", "rows are jammed"],
    tiles.transposition: ["tiles of"],
    tiles.scan: ["move whole"],
    tiles.pivoting: ["is split around"],
    tiles.pixels: ["each cell are taken as part of the row", "in 16 bits"],
    tiles.resampling: [],
    ordered.tangle: ["compares its addresses", "take turns", "comes out in the order"],
    ordered.search: ["it can end early"],
    ordered.uneven: ["takes the next iteration"],
    neighbours.cell_lists: ["are walked as one"],
    neighbours.relaxation: ["are added up in lanes"],
}
NOTES_WITH_AVX2 = {tiles.resampling: ["with one load"], tiles.neighbourhood: ["in two pieces"]}


@dataclass(frozen=True)
class Explained(Program):
    """Compiles its kernel, and leaves what became of it instead of launching it."""

    def launching(self):
        arrays = [view for view in self.views_in(self.launches[0]) if view.is_argument]
        arguments = [view.name for view in arrays] + list(map(repr, self.launches[0].scalars))
        lines = [line for view in arrays for line in view.binding(None)]
        return [*lines, f"RESULTS['plan'] = main.compile({', '.join(arguments)}).explain()"]


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox("taichi_go") as sandbox:
        yield sandbox


@pytest.mark.parametrize("idiom", NOTES, ids=lambda idiom: idiom.__name__)
def test_an_idiom_reaches_its_transformations(sandbox, idiom):
    missing = set(NOTES[idiom] + NOTES_WITH_AVX2.get(idiom, []) * HAS_AVX2)
    for seed in range(200):
        if missing:
            program, _ = campaign.well_defined(campaign.Family(family({idiom: 1}), 0), seed, portable=False)
            # Only timing or the dice ask for lanes that are refilled.
            environment = {"TI_DISABLE_PASSES": f"random:{seed}"} if idiom is ordered.uneven else {}
            configuration = Configuration({"fast_math": program.fast_math}, environment)
            plan = sandbox.run(Explained(**vars(program)), configuration, {})["plan"]
            missing = {note for note in missing if note not in plan}
    assert not missing
