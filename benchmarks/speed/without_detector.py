"""`toxkg`, with the stage that the baseline lacks left out: the detector of missed targets."""

import sys
from unittest import mock

from kg.cli import main

if __name__ == "__main__":
    with mock.patch("kg.audit.ranking.rank_by_detector") as detector:
        try:
            main()
        except SystemExit as ending:
            if not (ending.code or detector.called):
                sys.exit("The build ran its detector some other way, so it was not left out.")
            raise
