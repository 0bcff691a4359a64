"""The sample corpus: mild posts on a fictional news site, model-written and model-labelled."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("sample.csv")
