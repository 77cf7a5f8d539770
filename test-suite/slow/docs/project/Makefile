CFLAGS = -O2

app: app.c

check: app
	./app typical.dat

clean:
	rm -f app
