import io
from datetime import datetime

import openpyxl
import pytest
from openpyxl.comments import Comment

from tests.support.documents import NAMESPACES, docx, read, relations, unzipped, zipped


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_docx():
    ruby = f"<w:r><w:ruby><w:rt>{run('しお')}</w:rt><w:rubyBase>{run('潮')}</w:rubyBase></w:ruby></w:r>"
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>'
    box = f"<v:shape><v:textbox><w:txbxContent>{paragraph('囲み')}</w:txbxContent></v:textbox></v:shape>"
    row = f"<w:tr><w:tc>{paragraph('港')}</w:tc><w:tc>{paragraph('横浜')}</w:tc></w:tr>"
    body = (
        f'<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr>{run("潮の話")}</w:p>'
        f"<w:p>{run('今日の')}{ruby}{run('は10')}{raised}{run('トンです。')}"
        '<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
        f"<w:p><w:r><w:t>A</w:t><w:noBreakHyphen/><w:t>1</w:t><w:pict>{box}</w:pict></w:r></w:p><w:tbl>{row}</w:tbl>"
    )
    note = f'<w:footnote w:id="2">{paragraph("推定")}</w:footnote>'
    parts = {
        "word/footnotes.xml": f"<w:footnotes {NAMESPACES}>{note}</w:footnotes>",
        "word/footer1.xml": f"<w:ftr {NAMESPACES}>{paragraph('港湾局')}{paragraph('1')}</w:ftr>",
        "docProps/core.xml": "<c><creator>山田</creator><created>2024-03-05T01:00:00Z</created></c>",
    }
    page = read(docx(body, parts))
    assert page.text == "潮の話\n今日の潮は10^6トンです。[1]\nA-1\n囲み\n港 | 横浜\n[1] 推定\n港湾局"
    assert (page.title, page.author, page.date, page.language) == ("潮の話", "山田", "2024-03-05", "ja")
    for part in ("# 潮の話\n", "今日の潮は", "| 港 | 横浜 |", "[^1]: 推定", "\n\n港湾局"):
        assert part in page.markdown


def test_pptx():
    def shape(text, kind=""):
        role = f'<p:nvSpPr><p:nvPr><p:ph type="{kind}"/></p:nvPr></p:nvSpPr>' if kind else ""
        return f"<p:sp>{role}<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"

    def sheet(tag, shapes):
        return f"<p:{tag} {NAMESPACES}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:{tag}>"

    slides = '<p:sldIdLst><p:sldId id="256" r:id="slide"/></p:sldIdLst>'
    parts = {
        "_rels/.rels": relations(officeDocument="ppt/presentation.xml"),
        "ppt/presentation.xml": f"<p:presentation {NAMESPACES}>{slides}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": relations(slide="slides/slide1.xml"),
        "ppt/slides/slide1.xml": sheet(
            "sld", f"{shape('Tides', 'title')}<p:grpSp>{shape('Grouped')}</p:grpSp>"
        ),
        "ppt/slides/_rels/slide1.xml.rels": relations(notesSlide="../notesSlides/notesSlide1.xml"),
        "ppt/notesSlides/notesSlide1.xml": sheet("notes", shape("Speak slowly", "body")),
        "docProps/core.xml": "<c><title>PowerPoint Presentation</title></c>",
    }
    page = read(zipped(parts))
    assert (page.title, page.text) == ("Tides", "Tides\nGrouped\nSpeak slowly")
    parts |= {f"ppt/slides/slide{number}.xml": "<a/>" for number in range(2001)}
    assert read(zipped(parts)).reason == "too_many_pages"


DAY = datetime.fromisoformat("2024-03-05T14:07")
CELLS = [
    (DAY, "mm-dd-yy", "2024-03-05"),
    (DAY, "d mmm yyyy", "5 Mar 2024"),
    (DAY, "dd/mm/yyyy hh:mm", "05/03/2024 14:07"),
    (DAY, "h:mm AM/PM", "2:07 PM"),
    (DAY, 'yyyy"年"m"月"', "2024年3月"),
    (DAY, '[$-411]ggge"年"m"月"d"日"\\(aaa\\);@', "令和6年3月5日(火)"),
    (0.125, "0.0%", "12.5%"),
    (1234.4, '"¥"#,##0', "¥1,234"),
    (123, "00000", "00123"),
    (3, '0" days"', "3 days"),
    (0.1 + 0.2, "General", "0.3"),
]


@pytest.mark.parametrize(("value", "code", "shown"), CELLS)
def test_a_cell_reads_as_it_is_shown(value, code, shown):
    book = openpyxl.Workbook()
    book.active.append(["Value", value])
    book.active["B1"].number_format = code
    assert read(saved(book)).text.endswith(f"Value | {shown}")


def test_xlsx_is_read_whole_or_not_at_all():
    book = openpyxl.Workbook()
    for row in (["Tide table"], ["東京", 2], ["Folded", 3]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.active["A1"].comment = Comment("Checked", "Ada")
    book.create_sheet("Old").append(["Hull", 7])
    book["Old"].sheet_state = "hidden"
    reading = "東京</t><rPh sb='0' eb='2'><t>トウキョウ</t></rPh>".encode()
    parts = {name: data.replace("東京</t>".encode(), reading) for name, data in unzipped(saved(book)).items()}
    page = read(zipped(parts))
    assert page.text == "Sheet\nTide table\n東京 | 2\nFolded | 3\nOld\nHull | 7\nChecked"
    assert (page.title, page.author) == ("Tide table", "")
    parts["xl/worksheets/sheet2.xml"] = parts["xl/worksheets/sheet2.xml"][:-30]
    assert read(zipped(parts)).reason == "damaged"


def test_refused():
    ole = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)
    assert read(ole + "EncryptedPackage".encode("utf-16-le")).reason == "encrypted"
    assert read(ole + "WordDocument".encode("utf-16-le")).reason == "unsupported_type"
    assert read(docx(paragraph("Tides"))[:-60]).reason == "damaged"
    assert read(docx("")).reason == "no_text"
    assert read(docx(" " * (51 << 20))).reason == "too_large_unpacked"
