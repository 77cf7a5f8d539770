/* What comparison functions share. */
#ifndef COBRA_SUPPORT_SORT_H
#define COBRA_SUPPORT_SORT_H

/* Negative, zero or positive, as qsort wants it for a rising order. */
#define COBRA_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
