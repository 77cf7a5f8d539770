#include "cobra-opt/html/assets.h"

/* A newline follows each file, since one may end in a comment. */
#define FILE_BYTES(path) ".incbin \"" path "\"\n.byte 10\n"
#define ASSET(name, files)                                                                         \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte 0\n.popsection");

#include "asset_list.h"
