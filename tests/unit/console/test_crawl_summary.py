"""What a `crawl` that leaves URLs waiting tells its user to do."""

import pytest

from tidecrawl.console.jobs.listing import JobStatus
from tidecrawl.console.reports.summary import how_to_go_on
from tidecrawl.schemas.policy.jobs import JobState


@pytest.mark.parametrize(
    ("state", "goes_on", "advice"),
    [
        ("running", False, "Stopped. `tidecrawl crawl` resumes."),
        ("running", True, "goes on: `tidecrawl jobs cancel 'a b'` stops its requests."),
        ("paused", True, "`tidecrawl jobs resume 'a b'` lets it go on."),
        ("paused", False, "`tidecrawl jobs resume 'a b'`, and then `tidecrawl crawl`, lets it go on."),
    ],
)
def test_the_advice_fits_the_job_and_who_runs_the_crawl(state, goes_on, advice):
    job = JobStatus(job="a b", state=JobState(state))
    assert how_to_go_on([job], stopped=True, goes_on=goes_on).endswith(advice)
