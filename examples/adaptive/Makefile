# `make` builds a program that re-optimises itself, runs it, and shows what it decided.
CC = cobra-cc
CFLAGS = -O2 -Wall -Wextra -fcobra-adaptive

run: meter
	@rm -f decisions.log
	COBRA_ADAPT=1 COBRA_LOG=decisions.log ./meter
	@cat decisions.log

clean:
	rm -f meter decisions.log

.PHONY: clean run
