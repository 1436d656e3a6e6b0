"""Each runs in a process of its own, since what is imported is the point."""

import sys

import pytest

from tests.helpers import SAMPLES, Command

python = Command(sys.executable, "-c")
LISTING_IMPORTS = """
import atexit, sys
from rigproof.main import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


@pytest.mark.parametrize(
    ("arguments", "needed", "spared"),
    [
        (["--version"], "typer", {"bs4", "rigproof.cli.review", "rigproof.catalog"}),
        (
            ["review", SAMPLES / "list.txt"],
            "bs4",
            {"soupsieve.css_parser", "logging.handlers", "rigproof.cli.bench", "numpy", "PySide6"},
        ),
        (
            ["watch", "--count", "1"],
            "rigproof.live.sampler",
            {
                "rigproof.plan",
                "rigproof.catalog.store",
                "rigproof.live.sources.remote",
                "bs4",
                "numpy",
            },
        ),
    ],
    ids=["version", "review", "watch"],
)
def test_a_command_imports_only_what_it_needs(own_catalog, arguments, needed, spared):
    imported = set(python(LISTING_IMPORTS, *arguments).stderr.split())
    assert imported & {needed, *spared} == {needed}


def test_what_was_put_off_still_works():
    done = python("""
import gc
from rigproof.core.fast_start import prepare_process
prepare_process()
from bs4 import BeautifulSoup
kept = [[] for _ in range(400_000)]
print(BeautifulSoup("<p>a<b>b</b></p>", "html.parser").select_one("p > b").text)
print(gc.get_threshold()[0])
""")
    assert (done.stdout.split(), done.stderr) == (["b", "20000"], "")
