# An ordinary Makefile, which knows nothing of COBRA.
CC = cc
CFLAGS = -O2 -Wall -Wextra
LDLIBS = -lm
OBJECTS = builtins.o evaluator.o lexer.o main.o parser.o

pebble: $(OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $(OBJECTS) $(LDLIBS)

$(OBJECTS): pebble.h lexer.h

check: pebble
	./pebble scripts/train.pebble | diff scripts/train.expected -
	./pebble scripts/measure.pebble | diff scripts/measure.expected -

clean:
	rm -f pebble $(OBJECTS)

.PHONY: check clean
