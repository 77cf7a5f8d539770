CFLAGS = -O2 -Wall
VPATH = ../src

app: main.o tally.o
	$(CC) $(LDFLAGS) -o $@ $^

clean:
	rm -f app *.o

COBRA_TRAIN = ./app ../src/typical.txt
include $(shell pkg-config --variable=makefile cobra)
