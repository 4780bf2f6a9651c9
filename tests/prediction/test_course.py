from models.cohort import course
from tests.support.histories import man


def test_a_rise_of_exactly_1_tells_and_a_high_limit_does_not():
    psa, below_limit = [2, 0.4, 1.39, 1.4, 5], [False, False, False, False, True]
    history = man([1, 2, 3, 4, 5], psa, below_limit=below_limit).history
    assert course.risen_tellingly(history).tolist() == [False, False, False, True, False]
