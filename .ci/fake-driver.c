// A driver without a GPU, which moves memory and runs no kernel. It refuses a copy from or to memory
// that it has not pinned. FAKE_CALL names a function that returns FAKE_STATUS, and FAKE_VERSION is
// the driver's version. With -DINCOMPLETE it lacks a function.
#include <stdlib.h>
#include <string.h>

static int status(const char *call) {
  const char *failing = getenv("FAKE_CALL");
  return failing && !strcmp(failing, call) ? atoi(getenv("FAKE_STATUS")) : 0;
}

#define DONE return status(__func__)
#define SUCCEEDS(name) int name(void) { DONE; }
#define MAKES(name) int name(void **handle) { *handle = handle; DONE; }

SUCCEEDS(cuInit) SUCCEEDS(cuDeviceGet) SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuCtxPushCurrent_v2) SUCCEEDS(cuCtxPopCurrent_v2) SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuStreamGetCtx) SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventQuery) SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuModuleUnload) SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuMemFreeHost) SUCCEEDS(cuGetErrorName)
SUCCEEDS(cuStreamIsCapturing) SUCCEEDS(cuThreadExchangeStreamCaptureMode)
MAKES(cuDevicePrimaryCtxRetain) MAKES(cuStreamCreate) MAKES(cuEventCreate)
MAKES(cuModuleLoadData) MAKES(cuModuleGetFunction)
#ifndef INCOMPLETE
SUCCEEDS(cuPointerGetAttributes)
#endif

int cuDriverGetVersion(int *version) {
  *version = getenv("FAKE_VERSION") ? atoi(getenv("FAKE_VERSION")) : 13000;
  DONE;
}
int cuDeviceGetCount(int *count) { *count = 1; DONE; }
int cuDeviceGetAttribute(int *value) { *value = 9; DONE; }
int cuDeviceGetName(char *name) { strcpy(name, "fake GPU"); DONE; }
int cuDeviceTotalMem_v2(size_t *bytes) { *bytes = (size_t)8 << 30; DONE; }
int cuMemAlloc_v2(void **memory, size_t bytes) { *memory = aligned_alloc(256, bytes); DONE; }
int cuMemFree_v2(void *memory) { free(memory); DONE; }
int cuMemFreeAsync(void *memory) { free(memory); return 0; }
int cuMemsetD8Async(void *to, unsigned char byte, size_t bytes) { memset(to, byte, bytes); DONE; }
int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); DONE; }

static char pinned[1 << 28] __attribute__((aligned(4096)));
static _Atomic size_t pinned_bytes;

int cuMemHostAlloc(void **memory, size_t bytes) {
  size_t end = pinned_bytes += bytes;
  *memory = pinned + end - bytes;
  return end > sizeof pinned ? 2 : status(__func__);
}

static int copy(void *to, void *from, size_t bytes, char *on_host, const char *call) {
  if (on_host < pinned || on_host + bytes > pinned + sizeof pinned) return 1;
  memcpy(to, from, bytes);
  return status(call);
}

int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t bytes) { return copy(to, from, bytes, from, __func__); }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes) { return copy(to, from, bytes, to, __func__); }
