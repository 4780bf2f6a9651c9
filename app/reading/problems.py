"""What is wrong with a file, and where."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.errors import InputError

MOST_SHOWN = 50


@dataclass(frozen=True)
class Problem:
    """One fault. `row` is numbered as a spreadsheet or an editor shows it."""

    file: str
    row: int | None
    column: str | None
    cause: str

    def __str__(self) -> str:
        row = f", row {self.row}" if self.row else ""
        column = f", column {self.column}" if self.column else ""
        return f"{self.file}{row}{column}: {self.cause}"


class BadFileError(InputError):
    """A file has problems. The message lists the first of them."""

    def __init__(self, problems: Sequence[Problem], advice: str = "") -> None:
        self.problems = list(problems)
        lines = [str(problem) for problem in problems[:MOST_SHOWN]]
        if len(problems) > MOST_SHOWN:
            lines.append(f"… and {len(problems) - MOST_SHOWN} more problems.")
        super().__init__("\n".join(filter(None, [*lines, advice])))

    @classmethod
    def of(cls, file: object, cause: str) -> "BadFileError":
        """Refuse a whole file, for a cause that lies in no one row."""
        return cls([Problem(str(file), None, None, cause)])
