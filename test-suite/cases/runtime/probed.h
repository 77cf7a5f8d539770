/* Instrumented functions that first_count.c, which is not instrumented, calls. */
#ifndef CASES_RUNTIME_PROBED_H
#define CASES_RUNTIME_PROBED_H

typedef double pair __attribute__((vector_size(16)));
typedef double quad __attribute__((vector_size(32)));

#ifdef __x86_64__
#define WIDE __attribute__((target("avx")))
#else
#define WIDE
#endif

void probed_work(int batches);

/* Each returns the number whose decimal digits are its arguments' elements. */
long spell_integers(long a, long b, long c, long d, long e, long f);
double spell_doubles(double a, double b, double c, double d, double e, double f, double g,
                     double h);
double spell_pairs(pair a, pair b, long double c);
WIDE double spell_quads(quad a, quad b);
double spell_list(int count, ...);

/* Samples both a size and a call's target, while the vectors are live. */
double sample_then_spell(double (*spell)(pair, pair, long double), pair a, pair b, int size);

#endif
