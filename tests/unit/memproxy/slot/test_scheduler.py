import asyncio
import random

import pytest

from memproxy.slot.scheduler import TYPING_SECONDS, Interrupted, Priority, Scheduler, State

PAUSE = 120


class Rig:
    """A scheduler on a clock of the test's own, and the work that asks it for the slot."""

    def __init__(self):
        self.now = 1000
        self.scheduler = Scheduler(PAUSE, clock=lambda: self.now)
        self.holding = []
        self.interrupted = []

    async def ask(self, priority, **options):
        async def work():
            try:
                async with self.scheduler.hold(priority, **options):
                    self.holding.append(priority)
                    try:
                        await asyncio.Event().wait()
                    finally:
                        await asyncio.sleep(0)  # as a step that is allowed to end
                        self.holding.remove(priority)
            except Interrupted:
                self.interrupted.append(priority)

        task = asyncio.create_task(work())
        await self.settle()
        return task

    async def end(self, task):
        task.cancel()
        await self.settle()

    async def later(self, seconds):
        self.now += seconds
        await self.end(await self.ask(Priority.PROPOSER))  # any claim has the scheduler look at its clock

    async def settle(self):
        for _ in range(10):
            await asyncio.sleep(0)


def on_rig(test):
    def run():
        asyncio.run(test(Rig()))

    return run


@on_rig
async def test_the_most_urgent_claim_goes_next(rig):
    assert rig.scheduler.state is State.IDLE
    person = await rig.ask(Priority.PERSON)
    tasks = {priority: await rig.ask(priority) for priority in (Priority.PROPOSER, Priority.DRAFT, Priority.TASK)}
    assert (rig.holding, rig.scheduler.state) == ([Priority.PERSON], State.ANSWERING)
    await rig.end(person)
    assert (rig.holding, rig.scheduler.state) == ([Priority.DRAFT], State.READING_AHEAD)
    await rig.end(tasks[Priority.DRAFT])
    assert (rig.holding, rig.scheduler.state) == ([Priority.TASK], State.IN_BACKGROUND)


@on_rig
async def test_a_person_interrupts_and_gets_the_slot_when_the_work_has_ended(rig):
    await rig.ask(Priority.UPKEEP)
    async with asyncio.timeout(5):
        entering = rig.scheduler.hold(Priority.PERSON)
        entry = asyncio.create_task(entering.__aenter__())
        await asyncio.sleep(0)
        assert rig.scheduler.state is State.GIVING_WAY
        await entry
    assert (rig.holding, rig.interrupted) == ([], [Priority.UPKEEP])
    await entering.__aexit__(None, None, None)


@on_rig
async def test_only_the_operator_interrupts_the_proposer(rig):
    await rig.ask(Priority.PROPOSER)
    await rig.ask(Priority.CHAT_IN_PROGRESS)
    assert rig.holding == [Priority.PROPOSER]
    await rig.ask(Priority.DRAFT)
    assert (rig.holding, rig.interrupted) == ([Priority.DRAFT], [Priority.PROPOSER])


@on_rig
async def test_persons_share_only_a_server_with_several_slots(rig):
    await rig.ask(Priority.PERSON)
    await rig.ask(Priority.PERSON)
    assert rig.holding == [Priority.PERSON]
    async with rig.scheduler.hold(Priority.PERSON, can_share=True) as claim:
        assert not claim.is_alone
    assert rig.interrupted == []


@on_rig
async def test_nothing_takes_the_slot_while_a_chats_stages_run_and_the_proposer_waits_longer(rig):
    await rig.ask(Priority.PROPOSER)
    with rig.scheduler.chat_under_way():
        task = await rig.ask(Priority.TASK)
        await rig.ask(Priority.PROPOSER)
        assert (rig.holding, rig.interrupted) == ([], [Priority.PROPOSER])
    await rig.settle()
    assert rig.holding == [Priority.TASK]
    await rig.end(task)
    await rig.later(PAUSE - 1)
    assert rig.holding == []
    await rig.later(1)
    assert rig.holding == [Priority.PROPOSER]


@on_rig
async def test_a_draft_keeps_the_slot_between_keystrokes(rig):
    await rig.ask(Priority.UPKEEP)
    rig.scheduler.note_typing(has_draft=True)
    await rig.ask(Priority.TASK)
    await rig.end(await rig.ask(Priority.DRAFT))
    assert (rig.holding, rig.interrupted) == ([], [Priority.UPKEEP])
    await rig.later(TYPING_SECONDS)
    assert rig.holding == [Priority.TASK]


def test_waiting_work_starts_by_itself_when_the_pause_is_over():
    async def wait_out_the_pause():
        scheduler = Scheduler(0.05)
        with scheduler.chat_under_way():
            pass
        async with asyncio.timeout(30), scheduler.hold(Priority.PROPOSER):
            return scheduler.holder

    assert asyncio.run(wait_out_the_pause()) is Priority.PROPOSER


@pytest.mark.parametrize("seed", range(5))
def test_whatever_comes_and_goes_the_most_urgent_claim_alone_holds_the_slot(seed):
    async def play(rig, chance):
        claims = {}
        for _ in range(200):
            if claims and chance.random() < 0.5:
                await rig.end(chance.choice(list(claims)))
            else:
                priority = chance.choice([priority for priority in Priority if priority < Priority.PROPOSER])
                claims[await rig.ask(priority)] = priority
            claims = {task: priority for task, priority in claims.items() if not task.done()}
            assert rig.holding == sorted(claims.values())[:1]
        assert Priority.PERSON not in rig.interrupted

    asyncio.run(play(Rig(), random.Random(seed)))
