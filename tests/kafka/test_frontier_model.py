"""Seeded runs of mixed submissions through one frontier, checked against what the site is known to answer."""

import asyncio
import random
import time

import pytest

from tests.support.frontiers import batch_or_turn
from tests.support.job_worlds import LINKS, world_fixture  # noqa: F401
from tidecrawl.schemas.state.frontier import SweptRecord

ENDINGS = {
    **{f"p{n}": (f"p{n}", "page") for n in range(7)},
    "moved": ("p1", "page"),
    "far": ("p1", "page"),
    "old-p5": ("p5", "page"),
    "check": ("check", "page"),
    "member": ("member", "page"),
    "gone": ("gone", "http_404"),
    "to-gone": ("gone", "http_404"),
    "slow": ("slow", "timeout"),
    "to-slow": ("slow", "timeout"),
    "private": ("private", "robots"),
    "ping": ("loop", "redirect_loop"),
    "pong": ("loop", "redirect_loop"),
}
JOBS = ["", "a", "b", "c"]


def plain(ending):
    """Either URL of a loop may be the one that shows it."""
    return ("loop", ending[1]) if ending[0] in ("ping", "pong") else ending


def reached(path, depth):
    final = ENDINGS[path][0]
    return {ENDINGS[path]}.union(*(reached(link, depth - 1) for link in LINKS.get(final, []) if depth))


class Run:
    """Takes URLs in while visits are under way. A crash keeps only the first of the writes that were not yet sent."""

    def __init__(self, world, seed, crashes):
        self.world, self.random, self.crashes = world, random.Random(seed), crashes
        self.asked, self.tasks, self.has_crashed = {}, set(), False
        self._arm()

    def _arm(self):
        log = self.world.state.log
        sync = log.sync

        async def sync_or_crash():
            if self.has_crashed or not (self.crashes and len(log._fresh) > 1 and self.random.random() < 0.12):
                await sync()
                return
            self.crashes, self.has_crashed = self.crashes - 1, True
            log._fresh = dict(list(log._fresh.items())[: self.random.randrange(len(log._fresh))])
            self.world.state.put_swept(SweptRecord(digest=0))  # The writer has been woken, and needs a write.
            for task in self.tasks:
                task.cancel()
            await asyncio.sleep(0)

        log.sync = sync_or_crash

    def _spawn(self, work):
        self.tasks.add(task := asyncio.create_task(work))
        return task

    def _submit(self):
        chance, path = self.random.random, self.random.choice(list(ENDINGS))
        fields = {"job": self.random.choice(JOBS), "depth": self.random.choice([0, 0, 1, 3])}
        fields |= {"refresh": chance() < 0.05, "force": chance() < 0.05, "priority": int(chance() < 0.1)}
        for _ in range(self.random.choice([1, 1, 2, 5])):
            self.asked[self.world.submit(path, **fields)] = path, fields

    async def play(self, submissions):
        world, intake = self.world, None
        while submissions or world.admitted or self.tasks or world.backlog().next_due:
            for _ in range(min(submissions, self.random.randrange(3))):
                submissions -= 1
                self._submit()
            if self.random.random() < 0.1 or not submissions:
                world.order("c", self.random.choice([None, "paused"]) if submissions else None)
            if world.admitted and intake not in self.tasks:
                intake = self._spawn(world.take_in(self.random.randint(1, 30)))
            world.frontier.tick(time.time())
            if visit := batch_or_turn(world.frontier, time.time()):
                self._spawn(world.visitor.visit(visit))
            await self._wait()
            self._check_reports()

    async def _wait(self):
        await asyncio.sleep(0.002)
        done = {task for task in self.tasks if task.done()}
        for task in done:
            task.cancelled() or task.result()
        self.tasks -= done
        if self.has_crashed:
            await asyncio.gather(*self.tasks, return_exceptions=True)
            old = self.world.state.log
            await old.sync()
            await self.world.start()
            assert list(self.world.state.log.scan(b"A")) == list(old.scan(b"A"))
            self.tasks, self.has_crashed = set(), False
            self._arm()

    def _check_reports(self):
        """A submission that has no ending, and is not on its way to the frontier, keeps its job in the report."""
        world = self.world
        coming = {each.id.partition(">")[0] for admitted in world.admitted for each in admitted.requests}
        held = self.asked.keys() - world.endings().keys() - coming
        assert {self.asked[id][1]["job"] for id in held} - {""} <= world.backlog().jobs.keys()


@pytest.mark.parametrize(("seed", "crashes"), [(12, 0), (2, 8), (13, 8)])
async def test_every_submission_ends_rightly_and_every_job_gets_its_whole_walk(world, seed, crashes):
    world = await world()
    run = Run(world, seed, crashes)
    async with asyncio.timeout(200):
        await run.play(120)
    assert run.crashes < crashes or not crashes
    endings = world.endings()
    assert {id: {*map(plain, each)} for id, each in endings.items()} == {
        id: {ENDINGS[path]} for id, (path, _) in run.asked.items()
    }
    assert crashes or {len(each) for each in endings.values()} == {1}
    for job in JOBS[1:]:
        walks = (
            reached(path, fields["depth"]) for path, fields in run.asked.values() if fields["job"] == job
        )
        assert {*map(plain, world.given_to(job).items())} == set().union(*walks)
    assert not [key for key, _ in world.state.log.scan(b"A") if key[:1] in b"CDJKLPQV"]
