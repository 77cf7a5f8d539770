// Calls cobra.h from C++.
#include <cobra/cobra.h>

static void counted() {}

int main() {
    counted();
    cobra_reset();
    counted();
    return cobra_snapshot("snapshot");
}
