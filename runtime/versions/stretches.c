/* Times stretches of a versioned loop, and puts what choice.c decides into the loop's slot. */
#include <stddef.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/core/os.h"
#include "runtime/core/text.h"
#include "runtime/versions/abi.h"
#include "runtime/versions/choice.h"
#include "runtime/versions/log.h"

/* A sample of a short loop ends after so many runs of it, as each costs two readings of the clock.
 */
#define MOST_STRETCHES 16

/* More is a stopped thread, or a clock that went back. It keeps products within 64 bits. */
#define MOST_TICKS ((uint64_t)1 << 32)

typedef struct {
    cobra_choice choice;
    cobra_loop_timing sample;
    uint64_t started; /* or zero, if this stretch is not timed */
    const char *name;
    uint32_t count, random;
} __attribute__((may_alias)) selector;

_Static_assert(sizeof(selector) <= sizeof((cobra_version_slot *)NULL)->private_state,
               "the slot has room");

/* Until the variables have been read, the general version runs. */
static enum { UNREAD, PINNED, SELECTING } mode;

static const char *variable(const char *assignment) {
    for (char **entry = environ; entry && *entry && !getauxval(AT_SECURE); entry++) {
        const char *value = cobra_text_after(*entry, assignment);
        if (value)
            return *value ? value : NULL;
    }
    return NULL;
}

__attribute__((constructor(101))) static void read_variables(void) {
    static const char warning[] = "cobra: COBRA_CODE_VERSION takes only 'base'; it is ignored\n";
    const char *pin = variable("COBRA_CODE_VERSION="), *log = variable("COBRA_LOG=");
    bool is_pinned = pin && cobra_text_equal(pin, "base");
    if (pin && !is_pinned)
        COBRA_OS(SYS_write, STDERR_FILENO, warning, sizeof warning - 1);
    if (log)
        cobra_switch_log_open(log);
    __atomic_store_n(&mode, is_pinned ? PINNED : SELECTING, __ATOMIC_RELEASE);
}

static uint64_t ticks(void) {
#if defined(__x86_64__)
    uint32_t low, high;
    /* The fence waits for the misses that the stretch has left under way. */
    __asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high));
    return (uint64_t)high << 32 | low;
#else
    const uint64_t ticks_a_second = 2000000000;
    uint64_t count, frequency;
    __asm__ volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(count), "=r"(frequency));
    return count * (1 + ticks_a_second / (frequency | 1));
#endif
}

static int64_t as_iterations(uint64_t iterations) {
    return iterations < COBRA_MOST_ITERATIONS ? (int64_t)iterations : COBRA_MOST_ITERATIONS;
}

static int64_t switch_at_random(cobra_version_slot *slot, selector *self) {
    enum { MOST_ITERATIONS = 7 };
    self->random = self->random * 1664525 + 1013904223;
    unsigned from = (unsigned)slot->version;
    slot->version = (from + 1 + (self->random >> 8) % (self->count - 1)) % self->count;
    cobra_switch_log_add(self->name, from, (unsigned)slot->version);
    return slot->left = 1 + (self->random >> 24) % MOST_ITERATIONS;
}

int64_t COBRA_BEGIN_STRETCH(cobra_version_slot *slot, const char *name, uint32_t count,
                            uint32_t flags) {
    selector *self = (selector *)slot->private_state;
    unsigned now = __atomic_load_n(&mode, __ATOMIC_ACQUIRE);
    if (now != SELECTING)
        return slot->left = now == PINNED ? COBRA_MOST_ITERATIONS : COBRA_SAMPLE_TICKS;
    self->name = name;
    self->count = count;
    if (flags & COBRA_RESTLESS)
        return switch_at_random(slot, self);
    uint64_t wanted = cobra_choice_sample_iterations(&self->choice), had = self->sample.iterations;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self->started = ticks();
    return wanted > had ? as_iterations(wanted - had) : 1;
}

void COBRA_END_STRETCH(cobra_version_slot *slot, int64_t done) {
    selector *self = (selector *)slot->private_state;
    uint64_t started = self->started;
    slot->left = 0;
    if (!started)
        return;
    uint64_t elapsed = ticks() - started;
    self->started = 0;
    self->sample.ticks += elapsed < MOST_TICKS ? elapsed : MOST_TICKS;
    self->sample.iterations += (uint64_t)done;
    if (++self->sample.stretches < MOST_STRETCHES &&
        self->sample.iterations < cobra_choice_sample_iterations(&self->choice))
        return;
    unsigned from = self->choice.chosen;
    slot->left = as_iterations(cobra_choice_take(&self->choice, self->count, self->sample));
    slot->version = self->choice.next;
    self->sample.ticks = self->sample.iterations = self->sample.stretches = 0;
    if (self->choice.chosen != from)
        cobra_switch_log_add(self->name, from, self->choice.chosen);
}
