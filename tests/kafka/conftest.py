from tests.support.frontiers import own
