from pathlib import Path

from tests.system.reviewing import two_reviewers_work_a_state


def test_two_reviewers_on_postgresql(page, real_data, postgres):
    two_reviewers_work_a_state(page.context.browser, real_data, reviews=postgres)
    assert not Path("reviews.db").exists()
