"""Real shops' products with their categories, and how many the shipped dictionary gets right."""

from harness.scores.products import DATA
from tidecrawl.agents.judge.dictionary import LEVELS, Dictionary

FILES = ("ja-louisvuitton", "ja-adidas", "ja-rakuten-innerwear", "en-myntra")
# From a category of the dictionary, or else its group, to the one label of the shop that it stands for.
MAPPINGS = {
    "ja-adidas": {"Tops": "tops", "Bottoms": "pants", "Outerwear": "outerwear", "Swimwear": "swimwear"},
    "en-myntra": {
        "Tops": "Topwear",
        "Outerwear": "Topwear",
        "Dupatta": "Topwear",
        "Bottoms": "Bottomwear",
        "Tracksuit": "Bottomwear",
        "Dresses": "Dress",
        "Traditional dress": "Saree",
        "Suits": "Apparel Set",
        "Underwear": "Innerwear",
        "Nightwear": "Loungewear/Nightwear",
        "Legwear": "Socks",
        "Shoes": "Shoes",
        "Sandals": "Sandal",
        "Flip-flops": "Flip Flops",
        "Bags": "Bags",
    },
}


def rows_of(name: str) -> list[list[str]]:
    """Title, description and category."""
    lines = (DATA / "labelled" / "categories" / f"{name}.tsv").read_text("utf-8").rstrip("\n").split("\n")
    return [line.split("\t")[:3] for line in lines[1:]]


def by_dictionary(name: str, errors: bool = False) -> list[bool]:
    """For the rows whose labels the mapping has: all of adidas, and Myntra's apparel, shoes and bags."""
    dictionary, mapping, right = Dictionary.read(), MAPPINGS[name], []
    for title, description, label in (row for row in rows_of(name) if row[2] in mapping.values()):
        verdict = dictionary.judge(title, description)
        group, _, category = verdict.category.partition(LEVELS)
        right.append(mapping.get(category, mapping.get(group)) == label)
        if errors and len(right) % 2 and not right[-1]:
            print(f"{title} | {label} | {verdict.category} {verdict.words}")
    return right
