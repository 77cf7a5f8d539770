#include "runtime/core/holder.h"

#include <linux/magic.h>
#include <sys/shm.h>
#include <sys/statfs.h>
#include <time.h>

/* Any size up to this takes the same one page of address space. */
#define LARGEST_TOKEN 4096

/* FUSE too may pass a mapping through to a file beneath. */
static COBRA_OWN_FRAME bool locks_outlast_descriptors(int fd) {
    struct statfs system;
    system.f_type = 0;
    return !COBRA_OS(SYS_fstatfs, fd, &system) && system.f_type != OVERLAYFS_SUPER_MAGIC &&
           system.f_type != FUSE_SUPER_MAGIC;
}

static void read_holder(int fd, uint64_t offset, cobra_holder *holder) {
    holder->ipc_namespace = holder->segment = holder->size = 0;
    COBRA_OS(SYS_pread64, fd, holder, sizeof *holder, offset);
}

static COBRA_OWN_FRAME bool is_token_gone(const cobra_holder *holder) {
    struct shmid_ds status;
    status.shm_segsz = 0;
    long failure = COBRA_OS(SYS_shmctl, holder->segment, IPC_STAT, &status);
    return failure ? failure == -EINVAL || failure == -EIDRM : status.shm_segsz != holder->size;
}

bool cobra_holder_is_gone(int fd, uint64_t offset) {
    cobra_holder holder;
    read_holder(fd, offset, &holder);
    if (!holder.size || locks_outlast_descriptors(fd))
        return true;
    return holder.ipc_namespace && holder.ipc_namespace == cobra_os_ipc_namespace() &&
           is_token_gone(&holder);
}

/* If it fails, the token names no namespace, and what is signed with it is held for good. */
static COBRA_OWN_FRAME void make_token(cobra_token *token) {
    uint32_t size = 1 + (uint32_t)(cobra_os_clock_ns(CLOCK_MONOTONIC) / 1000 % LARGEST_TOKEN);
    token->holder.size = size;
    token->holder.ipc_namespace = 0;
    long segment = COBRA_OS(SYS_shmget, IPC_PRIVATE, size, S_IRUSR);
    if (segment < 0)
        return;
    long address = COBRA_OS(SYS_shmat, segment, NULL, SHM_RDONLY);
    COBRA_OS(SYS_shmctl, segment, IPC_RMID);
    if (address < 0)
        return;
    token->address = (void *)address;
    token->holder.segment = (uint32_t)segment;
    token->holder.ipc_namespace = cobra_os_ipc_namespace();
}

long cobra_holder_sign(int fd, uint64_t offset, cobra_token *token) {
    static const cobra_holder nobody;
    if (locks_outlast_descriptors(fd)) {
        cobra_holder earlier; /* the folder may be a copy */
        read_holder(fd, offset, &earlier);
        return earlier.size ? cobra_os_write(fd, &nobody, sizeof nobody, offset) : 0;
    }
    if (!token->address)
        make_token(token);
    return cobra_os_write(fd, &token->holder, sizeof token->holder, offset);
}

void cobra_holder_leave_parent(cobra_process *process) {
    if (process->own_token.address)
        COBRA_OS(SYS_shmdt, process->own_token.address);
    process->own_token.address = process->family_token.address = NULL;
}
