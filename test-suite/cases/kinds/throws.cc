// Exceptions on known paths.
#include <stdexcept>
#include <vector>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

struct Guard {
    ~Guard() { sink = sink + 1; }
};

NOINLINE void parse(int n) {
    if (n % 4 == 0)
        throw std::runtime_error("four"); // the throw
}

NOINLINE void guarded(int n, int depth) {
    Guard guard;
    if (depth)
        guarded(n, depth - 1); // the recursion
    else
        parse(n); // the guarded call
}

NOINLINE void again(int n) {
    try {
        parse(n);
    } catch (...) {
        throw; // the rethrow
    }
}

int main() {
    for (int n = 0; n < 400; n++) {
        try {
            if (n < 300)
                guarded(n, 1 + n % 3); // the first call
            else if (n < 380)
                again(n);
            else
                sink = std::vector<int>().at(n);
        } catch (const std::exception &) { // the catch
            sink = n;
        }
    }
}
