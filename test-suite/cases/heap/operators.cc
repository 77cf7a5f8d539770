// Uses every form of new and delete, and prints how often a replacement was called. It needs only
// what libstdc++ and libc++ name alike.
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <new>

__attribute__((weak)) extern int ReplacedCalls;

namespace {

struct Plain {
    ~Plain() {}
    char Bytes[40];
};

struct alignas(256) Aligned : Plain {};

template <typename Type>
void useEveryForm() {
    Type *One = new Type, *Many = new Type[3], *Quiet = new (std::nothrow) Type;
    for (Type *Each : {One, Many, Quiet})
        assert(reinterpret_cast<uintptr_t>(Each) % alignof(Type) == 0);
    delete One;
    delete[] Many;
    delete Quiet;
}

int Handled;

void giveUpAtThirdCall() {
    if (++Handled == 3)
        std::set_new_handler(nullptr);
}

template <typename... Alignment>
void runOutOfMemory(Alignment... To) {
    volatile size_t TooMuch = SIZE_MAX / 4;
    Handled = 0;
    std::set_new_handler(giveUpAtThirdCall);
    try {
        operator delete[](operator new[](TooMuch, To...), To...);
        assert(false);
    } catch (const std::bad_alloc &) {
        assert(Handled == 3 && !operator new(TooMuch, To..., std::nothrow));
    }
}

} // namespace

int main() {
    useEveryForm<Plain>();
    useEveryForm<Aligned>();
    printf("%d\n", &ReplacedCalls ? ReplacedCalls : 0);
    runOutOfMemory(std::align_val_t(64));
    if (!&ReplacedCalls)
        runOutOfMemory();
}
