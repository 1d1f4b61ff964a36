from tests.system.reviewing import two_reviewers_work_a_state


def test_two_reviewers_on_sqlite(page, real_data):
    two_reviewers_work_a_state(page.context.browser, real_data)
