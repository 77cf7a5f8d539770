#include "kernels.h"

void run(double ms) {
    FOR_MS(ms) divide(sink % 2 + 1000);
}
