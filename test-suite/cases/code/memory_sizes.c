/* Nine copies in ten have one size. */
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) void copy(char *to, const char *from, size_t size) {
    memcpy(to, from, size);
}

int main(int argc, char **argv) {
    char text[64] = "the quick brown fox jumps over the lazy dog, twice", copied[64] = "";
    unsigned check = 0;
    for (int i = 0; i < 100000; i++) {
        copy(copied, text + i % 7, i % 10 ? (size_t)argc * 8 : (size_t)i % 41);
        check = check * 31 + (unsigned char)copied[i % 40];
    }
    printf("%u %d\n", check, !argv[1]);
}
