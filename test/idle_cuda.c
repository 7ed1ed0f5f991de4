/* CUDA entry points that allocate, copy and watch graph capture on the host. Kernels do nothing.
   s_NAME stands for NAME; idle_cuda.py sends every other name to s_new, s_str or s_zero. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGEABLE, PINNED, DEVICE };
static struct {
  char* start;
  size_t size;
  int kind;
} blocks[4096];
static int block_count, capturing;
static long bytes_across; /* copied between host and device */

static int kind_of(const void* p) {
  for (int i = block_count - 1; i >= 0; i--)
    if ((char*)p >= blocks[i].start && (char*)p < blocks[i].start + blocks[i].size)
      return blocks[i].kind;
  return PAGEABLE;
}
static void not_in_capture(const char* what) {
  if (capturing) fprintf(stderr, "idle_cuda: UNSAFE %s in a capture\n", what);
}
static int allocate(void** p, size_t size, int kind) {
  not_in_capture("allocation");
  *p = mmap(0, size + 64, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  blocks[block_count].start = *p;
  blocks[block_count].size = size;
  blocks[block_count++].kind = kind;
  return 0;
}
long idle_bytes_across() { return bytes_across; }
int s_cudaMalloc(void** p, size_t size) { return allocate(p, size, DEVICE); }
int s_cudaMallocHost(void** p, size_t size) { return allocate(p, size, PINNED); }
int s_cudaHostAlloc(void** p, size_t size) { return allocate(p, size, PINNED); }
int s_cudaMemcpyAsync(void* to, const void* from, size_t size) {
  if (kind_of(to) != DEVICE || kind_of(from) != DEVICE) {
    not_in_capture("host memory"); /* a replay would use whatever is there by then */
    bytes_across += size;
  }
  memmove(to, from, size);
  return 0;
}
int s_cudaMemcpy(void* to, const void* from, size_t size) {
  not_in_capture("blocking copy");
  return s_cudaMemcpyAsync(to, from, size);
}
int s_cudaStreamSynchronize() {
  not_in_capture("wait");
  return capturing ? 900 : 0;
}
int s_cudaStreamBeginCapture() {
  capturing = 1;
  return 0;
}
int s_cudaStreamEndCapture(void* stream, void** graph) {
  capturing = 0;
  *graph = malloc(8);
  return 0;
}
int s_cudaStreamIsCapturing(void* stream, int* answer) {
  *answer = capturing;
  return 0;
}
int s_cudaGraphInstantiate(void** graph) {
  *graph = malloc(8);
  return 0;
}
int s_cudaGraphLaunch() {
  fprintf(stderr, "idle_cuda: replay\n");
  return 0;
}

/* The answers of one card of compute capability 8.6, with 8 GB. */
int s_cudaGetDeviceCount(int* n) {
  *n = 1;
  return 0;
}
int s_cudaGetDevice(int* n) {
  *n = 0;
  return 0;
}
int s_cudaDeviceGetAttribute(int* v, int a) {
  *v = a == 75 ? 8 : a == 76 ? 6 : a == 10 ? 32 : 1024;
  return 0;
}
int s_cudaDriverGetVersion(int* v) {
  *v = 13000;
  return 0;
}
int s_cudaRuntimeGetVersion(int* v) {
  *v = 13000;
  return 0;
}
int s_cudaMemGetInfo(size_t* a, size_t* b) {
  *a = *b = 8ul << 30;
  return 0;
}
int s_cudaGetDeviceProperties(char* p) {
  memset(p, 0, 288);
  strcpy(p, "stub");
  int* i = (int*)p;
  for (int k = 72; k < 190; k++) i[k] = 1024;
  *(size_t*)(p + 288) = 8ul << 30;
  *(size_t*)(p + 296) = 49152;
  i[77] = 32;
  i[84] = 1 << 30;
  i[85] = i[86] = 65535;
  i[90] = 8;
  i[91] = 6;
  return 0;
}
int s_cudaGetDeviceProperties_v2(char* p) { return s_cudaGetDeviceProperties(p); }
int s_new(void** p) {
  *p = calloc(1, 64);
  return 0;
}
int s_cudnnBackendCreateDescriptor(int t, void** p) { return s_new(p); }
int s_cudnnBackendGetAttribute(void* d, int a, int t, long rc, long* ec, void* arr) {
  if (ec) *ec = (t == 15 || t == 3) ? 1 : 0;
  if (t == 23 && arr && rc) {
    *(int*)arr = 0;
    if (ec) *ec = 1;
  }
  if (t == 3 && arr && rc) *(long*)arr = 0;
  if (a == 1302 && ec) *ec = 0;
  if (a == 302 && ec) *ec = 0;
  return 0;
}
long s_cudnnGetVersion() { return 91000; }
long s_cudnnGetCudartVersion() { return 12080; }
const char* s_str() { return "stub"; }
void* s___cudaRegisterFatBinary() { return calloc(1, 64); }
int s_zero() { return 0; }
