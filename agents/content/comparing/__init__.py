"""Three tests of whether two fetches gave the same content. They differ in what a wrong "yes" costs.

- `body_digest` decides whether a new body may be discarded, so it forgives only what no reader could use.
- `signature` finds duplicate pages by their extracted text, for the learner and the reports.
- `changes` measures how much of a page has changed, and only sets when it is recrawled.

Their digests are stored, so a change to what one of them forgives makes stored pages look changed.
"""
