"""How the commands that make a model end."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.files import write_whole
from app.cli.output import print_json, print_warnings

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from app.prediction.notices import Caution
    from app.prediction.served import ModelCard
    from models.joint.model import JointModel


def deliver(
    model: "JointModel",
    out: Path,
    facts: Mapping[str, object],
    *,
    as_json: bool,
    describe: "Callable[[ModelCard], None]" = lambda _: None,
    warnings: "Sequence[Caution]" = (),
) -> None:
    """Write a model, and print its card with the warnings that its results will carry."""
    from app.prediction.served import ServedModel
    from models.joint.file import to_bytes

    write_whole(out, to_bytes(model))
    served = ServedModel(model)
    if as_json:
        said = [warning.model_dump() for warning in (*warnings, *served.cautions)]
        card = served.card.model_dump(mode="json")
        print_json({**card, **facts, "file": str(out), "warnings": said})
        return
    describe(served.card)
    print_warnings([*warnings, *served.doubts])
    print(f"{served.card.validation}\nWrote model {model.id} to {out}")
