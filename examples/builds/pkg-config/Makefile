# Instruments with clang and the bare plugin, and links the functions of cobra.h.
CC := $(shell pkg-config --variable=clang cobra)
CFLAGS := -O2 -g -fpass-plugin=$(shell pkg-config --variable=plugin cobra) \
          $(shell pkg-config --cflags cobra)
LDLIBS := $(shell pkg-config --libs cobra)
VPATH = ../src

app: main.o tally.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

clean:
	rm -f app *.o
