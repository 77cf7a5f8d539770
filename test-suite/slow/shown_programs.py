"""A program with two named phases in two threads, whose names and lines try to be markup."""

import json

from enough_work import run_until

MARKUP = "</script><img src=x onerror=alert(1)>&amp;\"';{}"
FOLDER = "a <b>&\"folder"

SOURCE = r"""
    #include <cobra/cobra.h>
    #include <pthread.h>
    #include <time.h>
    volatile unsigned sink;
    __attribute__((noinline)) void rise(unsigned n) {
        if (n % 4)
            sink += 1; // USUAL MARKUP
        else
            sink += 2; // RARE
    }
    __attribute__((noinline)) void fall(unsigned n) __asm__("<img/src=x/onerror=alert`1`>&lt");
    void fall(unsigned n) { sink -= n; }
    __attribute__((noinline)) static void repeat(const char *name, void step(unsigned)) {
        struct timespec used = {0}, start;
        cobra_region_begin(name);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
        while ((used.tv_sec - start.tv_sec) * 1000000000 + used.tv_nsec - start.tv_nsec < 2e8) {
            for (unsigned n = 0; n < 100000; n++)
                step(n);
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        }
        cobra_region_end();
    }
    static void *second(void *unused) {
        repeat("<b>falling</b>", fall);
        return unused;
    }
    int main(void) {
        pthread_t thread;
        repeat("rising", rise);
        pthread_create(&thread, 0, second, 0);
        pthread_join(thread, 0);
    }
""".replace("MARKUP", MARKUP)
FALL, FALLING = "<img/src=x/onerror=alert`1`>&lt", "<b>falling</b>"


def report(ws, profile="p"):
    return json.loads(ws.run("cobra-opt", "report", "--json", profile).stdout)


def phase_ids(ws):
    return {phase["name"]: phase["id"] for phase in report(ws)["phases"] if "name" in phase}


def train_shown(ws, *flags, profile="p", is_enough=lambda found: True):
    def has_both_phases():
        found = report(ws, profile)
        seen = {span["phase"] for span in found["timeline"]}
        return sum("name" in phase and phase["id"] in seen for phase in found["phases"]) == 2 \
            and is_enough(found)

    ws.write(f"{FOLDER}/shown.c", SOURCE)
    ws.run("cobra-cc", "-O2", "-fcobra-generate", *flags, f"{FOLDER}/shown.c", "-o", "shown")
    run_until(ws, has_both_phases, "./shown", env={"COBRA_PROFILE": profile})
