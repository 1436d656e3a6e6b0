import pytest
from pypdf import PdfReader
from PySide6.QtCore import QLocale

from rigproof.gui.bench.pdf import save_pdf, usual_paper
from rigproof.report.acceptance.layout import run_printout
from rigproof.report.acceptance.particulars import LONGEST_NAME, Particulars
from rigproof.report.printed.blocks import Cell, Column, Grid
from rigproof.report.printed.printout import Printout
from tests.report import made_up_runs as runs

LONG_MODEL = "RTX PRO 6000 Blackwell Max-Q Workstation Edition"
LONGEST = ("Wide Name " * 8)[:LONGEST_NAME]
CROWDED = Particulars(
    customer=LONGEST, technician=LONGEST, machine_name=LONGEST, with_identifiers=True
)


@pytest.fixture
def printed(qapp, own_catalog, tmp_path):
    def pages(printout, paper):
        save_pdf(printout, path := tmp_path / "report.pdf", paper)
        return PdfReader(path).pages

    return pages


def text_of(page):
    return " ".join(page.extract_text().split())


@pytest.mark.parametrize(("paper", "size_pt"), [("A4", (595, 842)), ("Letter", (612, 792))])
@pytest.mark.parametrize("make", [runs.healthy, runs.faulty, runs.ruined])
def test_four_gpus_take_at_most_five_pages(printed, make, paper, size_pt):
    pages = printed(run_printout(make(4, model=LONG_MODEL), CROWDED), paper)
    assert len(pages) <= 5
    assert tuple(map(round, pages[0].mediabox.upper_right)) == size_pt
    assert "Customer: Wide" in text_of(pages[0])
    assert f"Page {len(pages)} of {len(pages)}" in text_of(pages[-1])


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_page_one_holds_eight_cards_their_problems_and_the_lines_to_sign(printed, paper):
    run = runs.with_bad_vram(runs.faulty(8, model=LONG_MODEL), 5)
    front, second, *_ = map(text_of, printed(run_printout(run, CROWDED), paper))
    wanted = [*map(runs.serial, range(8)), runs.COST, "Customer: Wide", "VRAM tested"]
    wanted += ["GPU 5 has VRAM errors", "GPU 2 runs at x4", "GPU 1 is thermal throttling"]
    assert [each for each in wanted if each not in front] == []
    assert second.startswith("PCIe layout")


def test_page_one_counts_the_problems_that_it_has_no_room_for(printed):
    front = text_of(printed(run_printout(runs.ruined(8), CROWDED), "Letter")[0])
    assert "warnings. The next pages have the details." in front
    assert "Customer: Wide" in front


def test_a_table_taller_than_a_page_loses_no_row(printed):
    grid = Grid([Column("Name")], [[Cell(f"row{at}.")] for at in range(150)])
    pages = list(map(text_of, printed(Printout("Long", "", [grid]), "A4")))
    assert [at for at in range(150) if f"row{at}." not in " ".join(pages)] == []
    assert (len(pages) > 2, all("Name" in page for page in pages)) == (True, True)


@pytest.mark.parametrize(
    ("locale", "paper"),
    [("en_US", "Letter"), ("fr_CA", "Letter"), ("en_GB", "A4"), ("de_DE", "A4"), ("C", "A4")],
)
def test_the_paper_follows_the_country(locale, paper):
    assert usual_paper(QLocale(locale)) == paper
