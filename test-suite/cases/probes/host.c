#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    if (!library) {
        fputs(dlerror(), stderr);
        return 1;
    }
    return ((int (*)(void))dlsym(library, "run"))();
}
