/* Loops that tempt a prefetcher to load what the program never does. Every array lies against a
 * page that faults, and every value that the program does not use leads far outside its array. */
#include <limits.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common.h"

enum { MOST = 120, WILD = 0x7ffffff0 };

typedef struct Item {
    const struct Item *next;
    const long *value;
} Item;

typedef struct __attribute__((packed)) {
    char tag;
    int index;
} Packed;

static long rows[MOST];
static size_t page;
static jmp_buf way_out;

static void must(int holds) {
    if (!holds)
        abort();
}

/* The start of one usable page between two that are not. */
static char *fenced_page(void) {
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(pages != MAP_FAILED && !mprotect(pages + page, page, PROT_READ | PROT_WRITE));
    return pages + page;
}

static void *at_end(size_t count, size_t size) {
    return fenced_page() + page - count * size;
}

static int *count_up(int *indexes, int count) {
    for (int i = 0; i < count; i++)
        indexes[i] = i;
    return indexes;
}

static int *indexes(int count) {
    return count_up(at_end(count, sizeof(int)), count);
}

/* Of MOST indexes, only the first `count` are good. */
static int *then_wild(int count) {
    int *all = indexes(MOST);
    for (int i = count; i < MOST; i++)
        all[i] = WILD;
    return all;
}

NOINLINE long counted(const int *a, const int *b, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += rows[b[a[i]]];
    return sum;
}

NOINLINE long backwards(const int *a, const int *b, int count) {
    long sum = 0;
    for (int i = count - 1; i >= 0; i--)
        sum += rows[b[a[i]]];
    return sum;
}

NOINLINE long by_threes(const int *a, const int *end, const int *b) {
    long sum = 0;
    for (; end - a > 0; a += 3)
        sum += rows[b[*a]];
    return sum;
}

NOINLINE long narrow_counter(const int *a, const int *b, unsigned char from, unsigned char to) {
    long sum = 0;
    for (unsigned char i = from; i != to; i++)
        sum += rows[b[a[(unsigned char)(i - from)]]];
    return sum;
}

NOINLINE long leaves_early(const int *a, const int *b, int last) {
    long sum = 0;
    for (int i = 0; i < INT_MAX; i++) {
        sum += rows[b[a[i]]];
        if (a[i] == last)
            break;
    }
    return sum;
}

NOINLINE long leaves_early_backwards(const int *a) {
    long sum = 0;
    for (; *a; a--)
        sum += rows[*a];
    return sum;
}

NOINLINE long packed(const Packed *a, int last) {
    for (long sum = 0;; a++) {
        sum += rows[a->index];
        if (a->index == last)
            return sum;
    }
}

NOINLINE void stop_at(int index, int last) {
    if (index == last)
        longjmp(way_out, 1);
}

NOINLINE void never_returns(const int *a, const int *b, int last, volatile long *sum) {
    long own = 0;
    for (int i = 0; i < INT_MAX; i++) {
        own += rows[b[a[i]]];
        stop_at(i, last);
    }
    *sum = own;
}

/* The table's place is known only after the indexes have gone. */
NOINLINE long unmaps(int *a, int count, long *const *table) {
    long sum = 0;
    for (int i = 0; i < count; i++) {
        mprotect(a, page, PROT_READ);
        int index = a[i];
        mprotect(a, page, PROT_NONE);
        sum += (*table)[index];
    }
    return sum;
}

NOINLINE long mends_ahead(int *a, const int *b, int count) {
    long sum = 0;
    for (int i = 0; i < count - 2; i++) {
        sum += rows[b[a[i]]];
        a[i + 2] = b[a[i]] + 2;
    }
    return sum;
}

NOINLINE void mend(int *a, int i) {
    a[i + 1] = i + 1;
}

NOINLINE long mends_in_a_call(int *a, const int *b, int count) {
    long sum = 0;
    for (int i = 0; i < count - 1; i++) {
        sum += rows[b[a[i]]];
        mend(a, i);
    }
    return sum;
}

NOINLINE long skips_some(const int *a, const int *b, int count, int good) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        if (a[i] < good)
            sum += rows[b[a[i]]];
    return sum;
}

NOINLINE long skips_the_rest(const int *a, const int *wanted, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        if (wanted[i] != WILD)
            sum += rows[a[i]];
    return sum;
}

NOINLINE long follows_chains(const Item *const *heads, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        for (const Item *item = heads[i]; item; item = item->next)
            sum += *item->value;
    return sum;
}

NOINLINE long sparse_rows(const int *first, const int *column, int count) {
    long sum = 0;
    for (int row = 0; row < count; row++)
        for (int at = first[row]; at < first[row + 1]; at++)
            sum += rows[column[at]];
    return sum;
}

/* The pairs after the last would trap, each in its own way. */
NOINLINE long divides(const int *above, const int *below, int last) {
    for (long sum = 0, i = 0;; i++) {
        sum += rows[above[i] / below[i]];
        if (rows[i] == rows[last])
            return sum;
    }
}

static long try_exits(int count) {
    Packed *records = at_end(count, sizeof *records);
    int *above = indexes(MOST), *below = indexes(MOST);
    for (int i = 0; i < count; i++)
        records[i].index = i;
    for (int i = 0; i < MOST; i++) {
        above[i] = i < count ? i : INT_MIN;
        below[i] = i < count ? 1 : -(i % 2);
    }
    static volatile long unused;
    if (!setjmp(way_out))
        never_returns(indexes(count), indexes(count), count - 1, &unused);
    return leaves_early(indexes(count), indexes(count), count - 1) +
           leaves_early(then_wild(count), indexes(count), count - 1) +
           leaves_early_backwards(count_up((int *)fenced_page(), count) + count - 1) +
           packed(records, count - 1) + divides(above, below, count - 1);
}

static long try_conditions(int count) {
    const Item **heads = at_end(count, sizeof *heads), item = {NULL, &rows[count - 1]};
    int *first = indexes(count + 1);
    for (int i = 0; i < count; i++)
        heads[i] = i % 3 ? NULL : &item;
    for (int i = 0; i <= count; i++)
        first[i] = i / 2;
    return skips_some(then_wild(count), indexes(count), MOST, count) +
           skips_the_rest(indexes(count), then_wild(count), MOST) + follows_chains(heads, count) +
           sparse_rows(first, indexes(count / 2), count);
}

static long try_changes(int count) {
    long *table = rows;
    return mends_ahead(then_wild(2), indexes(count), count) +
           mends_in_a_call(then_wild(1), indexes(count), count) +
           unmaps(count_up((int *)fenced_page(), count), count < 4 ? count : 4, &table);
}

static long try_counters(int count) {
    const int *a = indexes(count);
    return counted(a, indexes(count), count) + by_threes(a, a + count, indexes(count)) +
           backwards(count_up((int *)fenced_page(), count), indexes(count), count) +
           narrow_counter(a, indexes(count), 200, 200 + count);
}

int main(void) {
    page = sysconf(_SC_PAGESIZE);
    for (int i = 0; i < MOST; i++)
        rows[i] = 7 * i + 1;
    for (int count = 1; count <= MOST; count++)
        printf("%ld %ld %ld %ld\n", try_counters(count), try_exits(count), try_conditions(count),
               try_changes(count));
}
