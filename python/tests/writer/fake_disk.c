// Preloaded into a test's script, this makes its disk full or stuck when the script says so.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

volatile int is_full, is_stuck;

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static int no_space(void) {
  errno = ENOSPC;
  return -1;
}

int mkdir(const char *path, mode_t mode) {
  return is_full && access(path, F_OK) ? no_space() : REAL(mkdir)(path, mode);
}

static int open_or_fail(const char *path, int flags, mode_t mode) {
  return is_full && flags & O_CREAT ? no_space() : openat(AT_FDCWD, path, flags, mode);
}
int fake_open64(const char *, int, mode_t) __asm__("open64");
int fake_open64(const char *path, int flags, mode_t mode) { return open_or_fail(path, flags, mode); }

ssize_t write(int file, const void *bytes, size_t count) {
  while (is_stuck && file > 2) usleep(1000);
  return is_full && file > 2 ? no_space() : REAL(write)(file, bytes, count);
}
