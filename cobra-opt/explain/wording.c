#include "cobra-opt/explain/wording.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>

#include "cobra-opt/report/output/print.h"

static const char *const cures[COBRA_REASONS] = {
    [COBRA_REASON_CHASE] =
        "Each address comes from the load before it, so the misses cannot overlap. Keep the nodes "
        "in an array in the order of the walk, make them smaller, or walk several chains at once.",
    [COBRA_REASON_SCATTER] =
        "Fetch the data some trips ahead with __builtin_prefetch; -fcobra-use does so where that "
        "is safe. Or make the data smaller, or sort or partition the accesses to fit the cache.",
    [COBRA_REASON_LONG_STEP] =
        "Each trip lands on another cache line. Swap the loops so that the inner one walks "
        "adjacent elements, transpose the array, or work in tiles that fit the cache.",
    [COBRA_REASON_SCATTERED_STORE] =
        "The stores miss, and fill the store buffer. Partition them so that each pass writes a "
        "range that fits the cache, or prefetch for writing some trips ahead.",
    [COBRA_REASON_STREAM] =
        "Move fewer bytes: use narrower types, fuse passes over the same arrays, or work in blocks "
        "that fit the cache. Prefetching will not help.",
    [COBRA_REASON_SPARSE_STREAM] =
        "Whole cache lines are moved for a part of each. Keep the fields that this loop uses in "
        "arrays of their own, or fuse the passes over these records.",
    [COBRA_REASON_FALSE_SHARING] =
        "Threads use different bytes of one cache line. Give each thread's data a line of its own, "
        "with alignas(64) or padding, or work in a local variable and store once.",
    [COBRA_REASON_TRUE_SHARING] =
        "Threads write the same bytes, so padding will not help. Give each thread its own copy and "
        "combine them at the end, or update the shared one in batches.",
    [COBRA_REASON_CONTENTION] =
        "Another thread probably uses this cache line. Build with -fcobra-memory and run again, to "
        "tell false sharing from true.",
    [COBRA_REASON_WATCHED_BRANCH] =
        "Replace the branch by arithmetic, a conditional move or a table, or sort or partition the "
        "data so that like cases come together.",
    [COBRA_REASON_SELECT] =
        "The compiler seems to have made this choice a branch. Write it with a mask, or wrap its "
        "condition in __builtin_unpredictable; or sort the data so that like cases come together.",
    [COBRA_REASON_INDIRECT_CALL] =
        "Group the objects by type so that like calls come together, or replace the call by data "
        "that one piece of code reads.",
    [COBRA_REASON_FOOTPRINT] =
        "Rebuild with -fcobra-use, which packs the hot code. Or inline and unroll less, or pass "
        "many items through each stage before going on to the next.",
    [COBRA_REASON_CHAIN] =
        "Each trip waits for the result of the one before. Use several accumulators, or work on "
        "several items at once; for sums of floats, #pragma clang fp reassociate(on) allows that.",
    [COBRA_REASON_DIVISION] =
        "Divide less: multiply by a reciprocal that is computed once, use a mask for a power of "
        "two, make the divisor a constant, or compare squares in place of roots.",
    [COBRA_REASON_ATOMIC] = "An atomic update is slow even where no other thread wants its line. "
                            "Add up in a local variable, and publish the sum now and then.",
};

/* For a cost that hardware measured, but that no line can be blamed for. */
static const cobra_reason usual_reasons[COBRA_CLASSES] = {
    COBRA_REASON_SCATTER,        COBRA_REASON_STREAM, COBRA_REASON_CONTENTION,
    COBRA_REASON_WATCHED_BRANCH, COBRA_REASON_CHAIN,  COBRA_REASON_FOOTPRINT};

/* Appends a sentence, and frees both parts. */
static char *followed_by(char *text, char *sentence) {
    char *both = concat(text, " ", sentence, NULL);
    free(text);
    free(sentence);
    return both;
}

static cobra_figure percent(double share) {
    return cobra_share_figure(share, 1);
}

static cobra_figure whole_number(double value) {
    return cobra_count_figure(value < 0x1p63 ? (uint64_t)(value + 0.5) : INT64_MAX);
}

static char *word_access(const cobra_cause *cause, const char *what, const char *rate_is) {
    char *text = xasprintf("%s, %s times", what, whole_number(cause->executions).text);
    if (cause->amount > 0)
        text = followed_by(text, xasprintf("at %.0f cycles each", cause->amount));
    if (cause->rate >= 0)
        text = followed_by(text, xasprintf("(%s %s)", percent(cause->rate).text, rate_is));
    return reconcat(text, text, ".", NULL);
}

static char *word_choice(const cobra_cause *cause, const char *what) {
    char *text = xasprintf("The %s runs %s times, and leaves its commonest way in %s.", what,
                           whole_number(cause->executions).text, percent(cause->strays).text);
    return followed_by(
        text, cause->rate < 0
                  ? xstrdup("Its order was not watched, but nothing else explains the time.")
                  : xasprintf("Watched, it was mispredicted in %s.", percent(cause->rate).text));
}

static char *word_cause(const cobra_cause *cause) {
    static const char misses[] = "miss a cache of 1 MB", moves[] = "take it from another thread";
    switch (cause->reason) {
    case COBRA_REASON_CHASE:
        return word_access(cause, "A load follows a chain of addresses", misses);
    case COBRA_REASON_SCATTER:
        return word_access(cause, "A load goes to scattered addresses", misses);
    case COBRA_REASON_LONG_STEP:
        return word_access(cause, "A load takes long steps through an array", misses);
    case COBRA_REASON_SCATTERED_STORE:
        return word_access(cause, "A store goes to scattered addresses", misses);
    case COBRA_REASON_STREAM:
    case COBRA_REASON_SPARSE_STREAM:
        return xasprintf("One access alone streams %s MB.", whole_number(cause->amount / 1e6).text);
    case COBRA_REASON_FALSE_SHARING:
    case COBRA_REASON_TRUE_SHARING:
    case COBRA_REASON_CONTENTION:
        return word_access(cause, "An access waits for a cache line", moves);
    case COBRA_REASON_ATOMIC:
        return word_access(cause, "An atomic update runs", moves);
    case COBRA_REASON_SELECT:
        return word_choice(cause, "choice");
    case COBRA_REASON_INDIRECT_CALL:
        return word_choice(cause, "indirect call");
    case COBRA_REASON_FOOTPRINT:
        return xasprintf("About %s KB of code are in use, more than an instruction cache holds.",
                         whole_number(cause->amount / 1024).text);
    case COBRA_REASON_CHAIN:
        return xasprintf("A chain of about %.0f cycles leads from each of %s trips to the next.",
                         cause->amount, whole_number(cause->executions).text);
    case COBRA_REASON_DIVISION:
        return xasprintf("It divides, or takes a root, %s times.",
                         whole_number(cause->amount * cause->executions).text);
    default:
        return word_choice(cause, "branch");
    }
}

static char *word_doubt(const cobra_judged *judged) {
    const cobra_account *account = &judged->account;
    switch (judged->verdict.doubt) {
    case COBRA_DOUBT_NO_SAMPLES:
        return xstrdup("The profile has counts, but no samples of time or of memory.");
    case COBRA_DOUBT_FEW_SAMPLES:
        return xasprintf("It has too few samples: %.0f of the %d that a verdict needs.",
                         floor(judged->verdict.grounds.samples), COBRA_LEAST_SAMPLES);
    case COBRA_DOUBT_NO_COUNTS:
        return xstrdup("It has samples, but no complete counts.");
    case COBRA_DOUBT_NO_TRAITS:
        return xstrdup("The profile does not describe its loops and addresses.");
    case COBRA_DOUBT_NO_CLOCK:
        return xstrdup("The memory model finds no bottleneck, and there are no samples of time.");
    case COBRA_DOUBT_UNEXPLAINED:
        return xasprintf(
            "No known cause explains %s of its time.",
            cobra_share_figure(account->cycles[COBRA_COST_UNEXPLAINED], cobra_account_own(account))
                .text);
    default:
        return xstrdup("Its time is spread over several causes, and none stands out.");
    }
}

char *cobra_word_evidence(const cobra_judged *judged) {
    const cobra_account *account = &judged->account;
    const cobra_verdict *verdict = &judged->verdict;
    const cobra_cause *cause = cobra_verdict_cause(verdict, account),
                      *regular = &account->regular_branch;
    char *text;
    if (cause)
        text = word_cause(cause);
    else if (verdict->doubt && verdict->doubt != COBRA_DOUBT_KIND_OF_SHARING)
        text = word_doubt(judged);
    else if (verdict->class == COBRA_CLASS_NONE)
        text = xasprintf("It does %.1f operations a cycle, and no stall stands out.",
                         account->operations / cobra_account_own(account));
    else
        text = xstrdup("Hardware events show it, but no one line stands out.");
    if (regular->location && verdict->class == COBRA_CLASS_NONE)
        text = followed_by(
            text, xasprintf("The branch on line %u leaves its commonest way in %s of its runs, but "
                            "is regular: %s were mispredicted.",
                            regular->location->line, percent(regular->strays).text,
                            percent(regular->rate).text));
    return text;
}

/* The clock is sampled less often as a run goes on, so this asks for twice the bare need. */
static char *word_longer_run(const cobra_judged *judged, const cobra_diagnosis *diagnosis) {
    double factor = ceil(2 * COBRA_LEAST_SAMPLES / fmax(judged->verdict.grounds.samples, 0.5));
    return xasprintf("Run it %.0f times as long, for about %s of CPU time in all, or that many "
                     "times: runs add up.",
                     factor, cobra_time_figure(factor * diagnosis->time_ns).text);
}

char *cobra_word_advice(const cobra_judged *judged, const cobra_diagnosis *diagnosis) {
    const cobra_verdict *verdict = &judged->verdict;
    const char *with_model = verdict->grounds.has_model
                                 ? ""
                                 : " Build with -fcobra-memory to see its misses and sharing.";
    switch (verdict->doubt) {
    case COBRA_DOUBT_NO_SAMPLES:
    case COBRA_DOUBT_NO_CLOCK:
        return concat("Run it for a second or longer with the monitor: without "
                      "-fcobra-counts-only or COBRA_MONITOR=0, and where 'cobra-opt doctor' finds "
                      "that the clock can be sampled.",
                      with_model, NULL);
    case COBRA_DOUBT_FEW_SAMPLES:
        return word_longer_run(judged, diagnosis);
    case COBRA_DOUBT_NO_COUNTS:
        return xstrdup("Let its loops end, explain the whole profile in place of one phase, or "
                       "build without -fcobra-paths=selected.");
    case COBRA_DOUBT_NO_TRAITS:
        return xstrdup("Build it again with this version's -fcobra-generate, into a new profile.");
    case COBRA_DOUBT_UNEXPLAINED:
        return concat("Build it with -O2, if it is not. With a PMU, run it with "
                      "COBRA_EVENTS=cycle-accounting to measure its stalls.",
                      with_model, NULL);
    case COBRA_DOUBT_MIXED:
        return concat("Start with the largest of its costs, or look at one phase with --phase.",
                      with_model, NULL);
    default:
        break;
    }
    if (verdict->class == COBRA_CLASS_NONE)
        return xstrdup("The processor runs it well. To gain more, do less work, or use vectors.");
    const cobra_cause *cause = cobra_verdict_cause(verdict, &judged->account);
    cobra_reason reason = cause ? cause->reason : usual_reasons[verdict->class];
    bool may_be_sharing =
        (verdict->class == COBRA_CLASS_MEMORY_LATENCY || reason == COBRA_REASON_ATOMIC) &&
        verdict->grounds.has_threads && !verdict->grounds.has_model;
    return concat(
        cures[reason == COBRA_REASON_UNWATCHED_BRANCH ? COBRA_REASON_WATCHED_BRANCH : reason],
        may_be_sharing ? " If other threads write this data, -fcobra-memory tells whether sharing "
                         "is the cause."
                       : "",
        NULL);
}

char *cobra_word_basis(const cobra_diagnosis *diagnosis) {
    cobra_grounds grounds = diagnosis->program.verdict.grounds;
    const char *model = grounds.has_model ? " and the memory model" : "";
    char *text;
    if (diagnosis->is_rate_measured)
        text = xasprintf("Cycles are measured by hardware events. Costs that are not marked as "
                         "measured are estimated from counts%s.",
                         model);
    else if (grounds.has_clock)
        text = xasprintf("All cycles are estimated, from counts and clock samples%s, at %.1f GHz.",
                         model, diagnosis->gigahertz);
    else
        text =
            xasprintf("No time was sampled. All cycles are estimated from counts%s alone.", model);
    if (diagnosis->has_estimated_counts)
        text = followed_by(text, xstrdup("The counts were sampled, so verdicts are less sure."));
    return text;
}
