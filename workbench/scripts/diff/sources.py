"""Whether a value of the port's and one of R's were computed from the same numbers."""

from workbench.scripts.diff.pieces import Piece
from workbench.scripts.diff.side import Side
from workbench.scripts.running.run import Step, reach

_MOST_STEPS, _MOST_COLUMNS = 200, 20


class Sources:
    def __init__(self, r: Side, port: Side) -> None:
        self._r, self._port = r, port
        self._behind: dict[Step, frozenset[object]] = {}
        self._own: dict[Step, frozenset[object]] = {}

    def are_shared(self, ours: Piece, theirs: Piece) -> bool:
        return bool(self._made_from(ours.step, self._port) & self._made_from(theirs.step, self._r))

    def _made_from(self, step: Step, side: Side) -> frozenset[object]:
        if step not in self._behind:
            steps = reach([step], "parents")[-_MOST_STEPS:]
            found = frozenset[object]().union(*(self._signatures(s, side) for s in steps))
            # A formula with no data in it is known by its constants.
            typed = (n for s in (step, *step.parents) for n in s.statement.numbers if n % 1)
            self._behind[step] = found or frozenset(typed)
        return self._behind[step]

    def _signatures(self, step: Step, side: Side) -> frozenset[object]:
        if step not in self._own:
            pieces = [piece for piece in side.pieces[step] if piece.size > 2]
            matrices = (piece for piece in pieces if piece.entries.ndim == 2)
            columns = [p.part(c) for p in matrices for c in p.columns()[:_MOST_COLUMNS]]
            self._own[step] = frozenset(piece.signature for piece in (*pieces, *columns))
        return self._own[step]
