/* The eleventh call of a function that calls nothing faults. Usage: leaf_crash load|store|divide */
#define NOINLINE __attribute__((noinline))

NOINLINE int load(int *place) {
    return *place;
}

NOINLINE void store(int *place) {
    *place = 1;
}

NOINLINE int divide(int divisor) {
    return 1000 / divisor;
}

int main(int argc, char **argv) {
    static int cell;
    if (argc != 2)
        return 2;
    for (volatile int left = 10; left >= 0; left--) {
        int *volatile place = left ? &cell : 0;
        if (argv[1][0] == 'l')
            cell += load(place);
        else if (argv[1][0] == 's')
            store(place);
        else
            cell += divide(left);
    }
    return cell;
}
