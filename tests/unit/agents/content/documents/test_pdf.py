import pytest

from tests.support.documents import pdf, read, shown

LONG = "The harbour office publishes a table of the tides every month, and the"


def lines(*texts, top=700, font="Helvetica"):
    return "".join(shown(text, 50, top - 12 * at, font=font) for at, text in enumerate(texts))


def test_structure():
    rows = [("Port", "Height", "Note"), ("Dover", "", "a|b"), ("Hull", "7.5 m", "calm")]
    page = read(
        pdf(
            shown("Tide tables", 50, 750, 20)
            + lines(LONG, "pilots depend on it.", "*Not* a list.")
            + shown("Ports", 50, 640, 14)
            + shown("• North", 50, 620)
            + shown("• Hull", 70, 608)
            + "".join(
                shown(text, 50 + 100 * x, 570 - 14 * y)
                for y, row in enumerate(rows)
                for x, text in enumerate(row)
            )
            + shown("if high:", 50, 480, font="Courier")
            + shown("sail()", 74, 468, font="Courier"),
            info="/Title(Microsoft Word - x.doc)/Author(Ada Marsh)/CreationDate(D:20240305101500Z)",
        )
    )
    assert page.markdown == (
        f"# Tide tables\n\n{LONG} pilots depend on it.\n\n\\*Not\\* a list.\n\n## Ports\n\n- North\n    - Hull\n\n"
        "| Port | Height | Note |\n| --- | --- | --- |\n| Dover |  | a\\|b |\n| Hull | 7.5 m | calm |\n\n"
        "```\nif high:\n    sail()\n```"
    )
    assert "\nHull | 7.5 m | calm\n" in page.text
    assert (page.title, page.author, page.date) == ("Tide tables", "Ada Marsh", "2024-03-05")
    assert (page.language, page.page_type) == ("en", "document")


@pytest.mark.parametrize(
    ("head", "tail", "word"),
    [
        ("inter-", "national", "international"),
        ("well-", "known", "well-known"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
    ],
)
def test_a_word_broken_at_the_end_of_a_line(head, tail, word):
    assert f"the {word} list" in read(pdf(lines(f"{LONG} {head}", f"{tail} list is well-known."))).text


def test_japanese_has_no_ruby_breaks_or_radicals():
    first, second = "⽇本の港では⼀⽇に⼆回、潮が満ちて引き、漁師は⻄の", "海へ出ます。"
    ruby = shown("りょうし", 250, 710, 5, "Japanese")
    page = read(pdf(shown(first, 50, 700, font="Japanese") + ruby + shown(second, 50, 684, font="Japanese")))
    assert (page.text, page.language) == (
        "日本の港では一日に二回、潮が満ちて引き、漁師は西の海へ出ます。",
        "ja",
    )


def test_vertical_text():
    sentence = "日本の港では一日に二回、潮が満ちて引き、漁師は西の海へ出ます。"
    drawn = (
        shown(each, 500 - at // 20 * 16, 700 - at % 20 * 10, font="Japanese")
        for at, each in enumerate(sentence)
    )
    assert read(pdf("".join(drawn))).text == sentence


def test_an_exponent_is_marked():
    drawn = shown("10", 50, 700) + shown("6", 61.2, 704, 7) + shown("litres", 68, 700)
    assert read(pdf(drawn)).text == "10^6 litres"


def test_a_running_head_is_kept_once_and_a_sentence_goes_on_past_it():
    bodies = [LONG, "pilots depend on it.", "Total 7"]
    pages = [
        shown("Report", 50, 780) + lines(text) + shown(str(at), 300, 30) for at, text in enumerate(bodies, 1)
    ]
    assert read(pdf(*pages)).text == f"Report\n{LONG} pilots depend on it.\nTotal 7"


def test_text_boxes_and_filled_fields():
    keys = "/Annots[<</Subtype/FreeText/Contents(Closed today)>><</Subtype/Widget/FT/Tx/V(Ada)>>]"
    assert read(pdf(lines("Name:"), page_keys=keys)).text == "Name:\nClosed today\nAda"


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
REFUSED = {
    "scanned": pdf("q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"),
    "no_text": pdf(""),
    "encrypted": pdf(lines(LONG), trailer=LOCK),
    "damaged": pdf(lines(LONG), lines(LONG))[:-400],
    "too_many_pages": pdf(*[""] * 2001),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refused(reason):
    assert read(REFUSED[reason], "application/pdf").reason == reason


def test_numbers_that_count_something_else_are_no_running_head():
    pages = [shown(f"Invoice {number}", 50, 780) + lines("Due") for number in (101, 102)]
    assert read(pdf(*pages)).text == "Invoice 101\nDue\nInvoice 102\nDue"
