"""`toxkg sensitivity train` and `predict`."""

import shlex
from pathlib import Path
from typing import Any

import click

import kg
from kg.cli import options
from kg.cli.terminal import say, shown_progress
from kg.errors import ToxkgError
from kg.files import replacing


@click.group()
def sensitivity() -> None:
    """Train and run models of context sensitivity."""


@sensitivity.command()
@click.argument("corpus")
@click.option("--model", type=click.Choice(["fast"]), default="fast", help="The kind of model.")
@click.option("-o", "--output", type=options.PATH, required=True, metavar="MODEL", help="A file.")
@options.seed
@options.id_column
@options.text_column
def train(corpus: str, model: str, output: Path, **choices: Any) -> None:
    """Fit a model to a corpus with votes both without and with the parent."""
    _keep_inputs(output, corpus)
    with shown_progress() as progress:
        trained = kg.train_sensitivity(corpus, progress=progress, **choices)
    trained.save(output)
    quality = trained.card["cross_validation"]
    figures = ", ".join(f"{name.upper()} {value:.4f}" for name, value in quality.items())
    say(f"Trained {model} on {trained.card['posts']:,} posts. Cross-validated: {figures}.")
    say(f"Next: toxkg sensitivity predict CORPUS --model {shlex.quote(str(output))} -o FILE.csv")


@sensitivity.command()
@click.argument("corpus")
@options.model
@click.option(
    "--text-only", is_flag=True, help="Use nothing but each post's text, as 'fast' always does."
)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    metavar="FILE.csv",
    help="Or '-' for stdout.",
)
@options.id_column
@options.text_column
def predict(corpus: str, text_only: bool, output: Path, **choices: Any) -> None:
    """Predict how far each post's toxicity would shift with its parent shown."""
    _keep_inputs(output, corpus, choices["model"])
    with shown_progress() as progress:
        predictions = kg.predict_sensitivity(corpus, progress=progress, **choices)
    table = predictions.select("id", "sensitivity").write_csv(float_scientific=False).encode()
    with replacing(output) as file:
        file.write(table)
    if output.is_file():
        say(f"Wrote {len(predictions):,} predictions to {output}.")
    if seen := predictions["cross_validated"].sum():
        say(f"The model was trained on {seen:,} of these posts, so theirs are cross-validated.")


def _keep_inputs(output: Path, *inputs: str | Path | None) -> None:
    for path in filter(None, inputs):
        if output.exists() and Path(path).exists() and output.samefile(path):
            raise ToxkgError(f"Writing to {output} would destroy an input. Choose another name.")
