"""Chooses a page's main blocks: by its structure where that is certain, and otherwise by the model."""

import numpy as np

from .article import Article, article_of
from .blocks import Outline
from .completing import completed, without_page_links, without_repeats
from .grams import Flags, Floats
from .learned.model import Model
from .learned.page_types import PAGE_TYPES
from .manual import whole_content
from .measures import GROUP_OF, Measures
from .roles import BODY, TALK

_ARTICLE = PAGE_TYPES.index("article")
_SERVICE = PAGE_TYPES.index("service")
_SURE = 0.7  # the chance of a type, from which it outweighs the markup
_LITTLE = 300  # bytes, of which no line can be spared
_FEW = 10  # links in parts that are only named as asides, past which those may be the content
_THREAD = 12  # blocks, under which a page has no room for posts and their bylines
_PARAGRAPHS = 7  # from which a text is more likely an article than the first post of a thread
_UNSURE = 0.8  # the expected F1 under which trafilatura has a say in an article
_STORY = 0.35  # of the chosen prose that the element around the headline must have, to be the whole story


def choose(outline: Outline, page: Measures, model: Model, is_manual: bool) -> tuple[Flags, str]:
    """Also gives the page's type. Something is always chosen."""
    types = model.type_chances(page)
    is_manual = (is_manual and not _is_no_manual(page, types)) or _is_reference(page, types)
    page_type = "documentation" if is_manual else PAGE_TYPES[types.argmax()]
    if page_type == "forum" and len(page.size) < _THREAD:
        page_type = "article"
    article = article_of(page)
    if is_manual:
        chosen = whole_content(outline, page, article.kept & (page.linked < page.size / 2))
    elif _is_bare(page, article):
        chosen = completed(outline, page, article.kept, article.kept)
    elif _is_plain_article(page, article, types):
        chosen = completed(outline, page, article.chosen, article.kept)
    else:
        chosen = _by_model(outline, page, article, model.block_chances(page, types, article), types)
    chosen = without_page_links(page, chosen)
    if not chosen.any():
        shown = ~page.within(page.hidden > 0)
        chosen = shown if shown.any() else ~shown
    return (chosen if page_type == "documentation" else without_repeats(page, chosen)), page_type


def _is_reference(page: Measures, types: Floats) -> bool:
    """The model takes a short manual page for an article, but an article seldom has both code and definitions."""
    is_between = types.argmax() == _ARTICLE and types[PAGE_TYPES.index("documentation")] > 0.1
    return bool(is_between and page.inside("pre").any() and page.inside("dd").any())


def _is_no_manual(page: Measures, types: Floats) -> bool:
    """A manual's generator makes the project's front page too, and a forum's posts may be full of code."""
    if PAGE_TYPES[types.argmax()] == "forum":
        return bool(((page.role == BODY) | (page.role == TALK)).sum() > 1)
    return bool(types[_SERVICE] > _SURE and not page.inside("pre", "dd").any())


def _is_bare(page: Measures, article: Article) -> bool:
    """Whether the page, without what its markup names as menus and asides, has nothing that could be junk."""
    kept, is_link = article.kept, page.linked > page.size / 2
    size = page.size[kept].sum()
    if not size or page.prose[~kept].sum() > size or (is_link & ~kept & ~page.inside("nav")).sum() > _FEW:
        return False
    is_unnamed = not page.within(page.box_name > 0)[kept].any() and not is_link[kept].any()
    return bool(is_unnamed or (size < _LITTLE and 2 * page.linked[kept].sum() < size))


def _is_plain_article(page: Measures, article: Article, types: Floats) -> bool:
    """Markup that names an article's body makes up for a weaker opinion of the page's type."""
    least_chance, least_share = (0.3, 0.85) if article.is_marked else (0.95, 0.9)
    return bool(article.is_certain and types[_ARTICLE] > least_chance and article.share > least_share)


def _by_model(outline: Outline, page: Measures, article: Article, chances: Floats, types: Floats) -> Flags:
    comments = _comments(page, article, types)
    chances = np.where(comments, chances / 100, chances)
    chosen, expected_f1 = _likeliest(chances, page.size)
    if PAGE_TYPES[types.argmax()] == "documentation":
        return chosen | whole_content(outline, page, chosen)
    if types[_ARTICLE] > 0.4:
        if expected_f1 < _UNSURE:
            from .trafilatura_blocks import chosen_by_trafilatura

            both = (chances + chosen_by_trafilatura(outline)) / 2
            chosen, _ = _likeliest(both.astype(np.float32), page.size)
        chosen = _within_story(page, chosen & ~comments)
    return completed(outline, page, chosen, article.kept)


def _comments(page: Measures, article: Article, types: Floats) -> Flags:
    """What readers wrote under an article. Much of it makes the page look like a forum's, where it is content."""
    is_body = (page.role == BODY) & (page.totals(page.prose) > 0)
    in_body = page.within(is_body) & (is_body.sum() == 1)
    text = (article.chosen if article.is_certain else in_body) & (page.prose > 0)
    is_named = article.is_certain and (in_body | page.inside("article"))[text].all()
    if text.sum() < _PARAGRAPHS or not (is_named or types[_ARTICLE] > 0.5):
        return np.zeros(len(page.size), bool)
    wraps = page.totals(page.within(is_body) | page.inside("h1")) > 0
    return page.within((page.role == TALK) & ~wraps) & ~article.kept


def _likeliest(chances: Floats, sizes: Floats) -> tuple[Flags, float]:
    """As many of the likeliest blocks as give the best expected F1, and that F1."""
    order = np.argsort(-chances)
    right = (chances * sizes)[order].cumsum()
    scores = 2 * right / (sizes[order].cumsum() + right[-1])
    return chances >= min(0.5, chances[order[scores.argmax()]]), float(scores.max())


def _within_story(page: Measures, chosen: Flags) -> Flags:
    """Teasers read like an article, but stand outside the element that the markup names as it."""
    is_title = page.inside("h1") | (page.in_title > 0.5)
    titles, held = page.box_sums(np.array([is_title, page.prose * chosen], np.float32))
    is_named = (page.role == BODY) | (page.group == GROUP_OF["article"])
    stories = is_named & (titles > 0) & (held >= _STORY * held[-1]) & (held > 0)
    if not stories.any():
        return chosen
    story = np.flatnonzero(stories)[-1]  # adverts may split it into several boxes alike
    return chosen & page.within((page.box_name == page.box_name[story]) & (page.group == page.group[story]))
