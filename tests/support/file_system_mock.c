/* Preloaded into phaseline, it imitates a cluster file system as the environment says:
 *   MOCK_HOST          the host name; kernel locks then exclude no other process, as between nodes
 *                      under Lustre's localflock
 *   MOCK_STALE_READS   the number of reads of files named *.h5 that fail with ESTALE
 *   MOCK_RENAME_FLAG   while a file of this path exists, a rename onto a path that contains
 *                      MOCK_RENAME_TARGET fails with ENOSPC
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALL_NEXT(name, ...) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(__VA_ARGS__)

int gethostname(char* name, size_t size) {
  if (!getenv("MOCK_HOST")) return CALL_NEXT(gethostname, name, size);
  snprintf(name, size, "%s", getenv("MOCK_HOST"));
  return 0;
}

int fcntl(int descriptor, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  if (getenv("MOCK_HOST") && (command == F_OFD_SETLK || command == F_OFD_GETLK)) {
    ((struct flock*)argument)->l_type = F_UNLCK;
    return 0;
  }
  return CALL_NEXT(fcntl, descriptor, command, argument);
}

ssize_t pread(int descriptor, void* buffer, size_t size, off_t offset) {
  static int failure_count = 0;
  if (getenv("MOCK_STALE_READS") && failure_count < atoi(getenv("MOCK_STALE_READS"))) {
    char link[64];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const ssize_t length = readlink(link, path, sizeof path - 1);
    if (length > 3 && strcmp(path + length - 3, ".h5") == 0) {
      ++failure_count;
      errno = ESTALE;
      return -1;
    }
  }
  return CALL_NEXT(pread, descriptor, buffer, size, offset);
}

int rename(const char* source, const char* target) {
  const char* flag = getenv("MOCK_RENAME_FLAG");
  if (flag && access(flag, F_OK) == 0 && strstr(target, getenv("MOCK_RENAME_TARGET"))) {
    errno = ENOSPC;
    return -1;
  }
  return CALL_NEXT(rename, source, target);
}
