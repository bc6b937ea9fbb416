import asyncio

from vcray.pipelines.mailbox import Mailbox


def test_progress_does_not_pile_up_behind_a_driver_that_is_busy():
    async def exchange():
        mailbox = Mailbox([], None)
        offers = [asyncio.create_task(mailbox.offer(number)) for number in range(2000)]
        outcome = asyncio.create_task(mailbox.put("outcome"))
        await asyncio.sleep(0)
        assert all(offer.done() for offer in offers)
        assert not outcome.done()
        return [await mailbox.take(), await mailbox.take()]

    assert asyncio.run(exchange()) == [0, "outcome"]
