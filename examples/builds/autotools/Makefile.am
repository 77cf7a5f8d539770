lib_LTLIBRARIES = libtally.la
libtally_la_SOURCES = ../src/tally.c ../src/tally.h
libtally_la_LDFLAGS = -no-undefined

bin_PROGRAMS = app
app_SOURCES = ../src/main.c
app_LDADD = libtally.la
