from collections.abc import Callable

INSTRUCTION_SETS: tuple[str, ...]

class Team:
    def __init__(
        self, size: int, report: Callable[[str, int, int], object] | None = None
    ) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def isa(self) -> str: ...
