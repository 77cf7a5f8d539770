#include "runtime/core/spare.h"

#include <sys/mman.h>

#include "runtime/core/files.h"

/* The file is sparse, so this costs address space and apparent size, but no disk. */
#define SPARE_BYTES ((size_t)8 << 20)
enum { FEWEST_BLOCKS = 2, MOST_BLOCKS = COBRA_MOST_SPARE_BLOCKS };

#define UNKNOWN_OWNER UINT32_MAX

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static uint64_t block_count(const cobra_image *image) {
    uint64_t count = SPARE_BYTES / image->block_size;
    return count < FEWEST_BLOCKS ? FEWEST_BLOCKS : count > MOST_BLOCKS ? MOST_BLOCKS : count;
}

/* Holding the file shows that they are dead, though their process ids may be in use again.
 * Blocks are taken in order, so the first without an owner ends the search. */
static void forget_owners(int fd, const cobra_image *image) {
    const uint32_t nobody = 0;
    for (uint64_t i = 0; i < block_count(image); i++) {
        uint64_t offset = i * image->block_size + offsetof(cobra_block_header, owner);
        uint32_t owner = nobody;
        COBRA_OS(SYS_pread64, fd, &owner, sizeof owner, offset);
        if (owner == nobody)
            return;
        cobra_os_write(fd, &nobody, sizeof nobody, offset);
    }
}

void cobra_spare_set_aside(int folder, cobra_image *image) {
    int fd = cobra_files_claim_spare(folder, image, block_count(image));
    if (fd < 0)
        return;
    forget_owners(fd, image);
    image->spare =
        cobra_os_map(NULL, block_count(image) * image->block_size, PROT_READ | PROT_WRITE, fd);
    COBRA_OS(SYS_close, fd);
}

/* Finds the disk space now, with an error rather than a SIGBUS. Linux before 5.14 cannot. */
static bool reserve(void *pages, size_t size) {
    long failure = COBRA_OS(SYS_madvise, pages, size, MADV_POPULATE_WRITE);
    return !failure || failure == -EINVAL;
}

/* A process id means nothing in another pid namespace, so there a block is taken for good. */
static bool take_over(cobra_block_header *header, const cobra_process *process) {
    uint32_t owner = __atomic_load_n(&header->owner, __ATOMIC_ACQUIRE);
    uint32_t self = process->has_other_pids ? UNKNOWN_OWNER : (uint32_t)process->pid;
    bool can_ask = owner != UNKNOWN_OWNER && self != UNKNOWN_OWNER;
    bool is_free = !owner || (can_ask && COBRA_OS(SYS_kill, owner, 0) == -ESRCH);
    return is_free && __atomic_compare_exchange_n(&header->owner, &owner, self, false,
                                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

/* An old size of zero asks for a second mapping of the same pages, which a fork can replace and
 * leave the spare whole. Emulators refuse that, so there the block is moved out of the spare. */
static void *map_block(cobra_image *image, uint64_t index, void *address) {
    size_t size = image->block_size;
    char *block = image->spare + index * size;
    int flags = MREMAP_MAYMOVE | (address ? MREMAP_FIXED : 0);
    long mapped = COBRA_OS(SYS_mremap, block, 0, size, flags, address);
    if (mapped < 0) {
        image->has_left_spare[index] = true;
        mapped = COBRA_OS(SYS_mremap, block, size, size, flags, address);
    }
    return mapped < 0 ? NULL : (void *)mapped;
}

cobra_block_header *cobra_spare_take(const cobra_process *process, cobra_image *image,
                                     void *address) {
    for (uint64_t i = 0; image->spare && i < block_count(image); i++) {
        cobra_block_header *header = (cobra_block_header *)(image->spare + i * image->block_size);
        if (image->has_left_spare[i])
            continue;
        if (!reserve(header, process->page_size))
            return NULL;
        if (!take_over(header, process))
            continue;
        if (!reserve(header, image->block_size))
            return NULL;
        cobra_files_fill_header(header, image, block_count(image));
        return map_block(image, i, address);
    }
    return NULL;
}
