"""Real pages that have their text stay out of the browser, and go there once their content is taken out."""

from itertools import islice

from harness.scores.rendering import emptied, is_sent, read, saved_pages


def test_few_whole_pages_are_sent_and_most_emptied_ones(shared_data):
    bodies = [body for _, body in islice(saved_pages(shared_data), 0, None, 5)]
    with_text = [content for content in map(read, bodies) if content.text]
    assert len(with_text) > 350
    assert sum(map(is_sent, with_text)) < 0.02 * len(with_text)
    without = list(filter(None, map(emptied, bodies[::2])))
    assert len(without) > 80
    assert sum(map(is_sent, without)) > 0.8 * len(without)
