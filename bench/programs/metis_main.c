/* Usage: metis GRAPH PARTS... Partitions an unweighted graph in two ways for each count. */
#include "common.h"
#include "metis.h"

typedef struct {
    idx_t vertex_count;
    idx_t *starts, *neighbours;
} graph;

/* The counts of vertices and edges, then a line of neighbours for each vertex, numbered from 1. */
static graph read_graph(const char *path) {
    size_t size;
    char *cursor = read_file(path, &size);
    cursor[size] = '\0';
    graph read = {.vertex_count = strtol(cursor, &cursor, 10)};
    idx_t capacity = 2 * strtol(cursor, &cursor, 10), used = 0;
    read.starts = calloc(read.vertex_count + 1, sizeof(idx_t));
    read.neighbours = calloc(capacity, sizeof(idx_t));
    require(read.starts && read.neighbours, "malloc");
    for (idx_t vertex = 0; vertex < read.vertex_count; vertex++) {
        cursor += strspn(cursor, " \n");
        for (; *cursor != '\n' && used < capacity; cursor += strspn(cursor, " "))
            read.neighbours[used++] = strtol(cursor, &cursor, 10) - 1;
        read.starts[vertex + 1] = used;
    }
    require(used == capacity, "edge count");
    return read;
}

static void partition(graph *input, __typeof__(METIS_PartGraphKway) method, idx_t parts) {
    idx_t constraints = 1, cut, *part_of = calloc(input->vertex_count, sizeof(idx_t));
    require(part_of != NULL, "malloc");
    require(method(&input->vertex_count, &constraints, input->starts, input->neighbours, NULL, NULL,
                   NULL, &parts, NULL, NULL, NULL, &cut, part_of) == METIS_OK,
            "partition");
    unsigned hash = 0;
    for (idx_t vertex = 0; vertex < input->vertex_count; vertex++)
        hash = hash * 31 + part_of[vertex];
    printf("%d %08x\n", (int)cut, hash);
    free(part_of);
}

int main(int argc, char **argv) {
    require(argc > 2, "usage: GRAPH PARTS...");
    graph input = read_graph(argv[1]);
    for (int i = 2; i < argc; i++) {
        partition(&input, METIS_PartGraphKway, atoi(argv[i]));
        partition(&input, METIS_PartGraphRecursive, atoi(argv[i]));
    }
    return 0;
}
