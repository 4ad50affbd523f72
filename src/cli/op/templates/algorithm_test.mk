# Tests the installed algorithm: on virtual ranks in every order of its tasks, then on real ones.

test:
	anax check broadcast --algo p2p -n 1,2,5 --max-tasks 2000
	anax bench broadcast --algo p2p -n 3 -e 1M -f 64 --iters 3

clean:

.PHONY: test clean
