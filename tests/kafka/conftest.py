from tests.support.frontiers import own as own
