from unittest.mock import AsyncMock, Mock

import pytest

from jobs.running import driver
from pipelines.flow.actors import ActorLostError


@pytest.mark.parametrize("ending", [1, driver.JOIN_TRIES])
def test_a_job_that_finds_the_corpuss_writer_just_ending_gets_a_new_one(monkeypatch, ending):
    gone, new = Mock(stay=AsyncMock(side_effect=ActorLostError("it has stopped"))), AsyncMock()
    monkeypatch.setattr(driver, "keeper_of", Mock(side_effect=[*[gone] * ending, new]))
    monkeypatch.setattr(driver, "check_visible", Mock())
    monkeypatch.setattr(driver, "POLL_S", 0)
    job = driver.Driver("job", Mock(), Mock(), Mock(), Mock())
    if ending < driver.JOIN_TRIES:
        assert job._keeper is new
        new.stay.assert_awaited_once_with("job")
    else:
        with pytest.raises(ActorLostError):
            job.stay()
