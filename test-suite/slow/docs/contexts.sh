# shellcheck shell=bash
# The app must run for long enough to be sampled.
sed -i 's/STEPS = 2000000/STEPS = 400000000/' app.c
