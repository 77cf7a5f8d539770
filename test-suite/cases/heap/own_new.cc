// Replaces only the two basic operators, with blocks that nothing else could free.
#include <cstdlib>

int ReplacedCalls;

void *operator new(size_t Size) {
    ReplacedCalls++;
    return static_cast<char *>(malloc(Size + 16)) + 16;
}

void operator delete(void *Block) noexcept {
    ReplacedCalls++;
    free(static_cast<char *>(Block) - 16);
}
