// NVML with three GPUs and one MIG partition. A handle is the device's index plus 1.

#include <stdio.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, PARTITION = 4 };
typedef unsigned long long Bytes;
struct Memory { Bytes total, free, used; };
struct MemoryV2 { unsigned version; Bytes total, reserved, free, used; };

int nvmlInit_v2(void) { return SUCCESS; }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = 3, SUCCESS; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *device) { return *device = index + 1, SUCCESS; }

int nvmlDeviceGetHandleByUUID(const char *uuid, long *device) {
  return strcmp(uuid, "MIG-1") ? NOT_FOUND : (*device = PARTITION, SUCCESS);
}

int nvmlDeviceGetUUID(long device, char *uuid, unsigned size) {
  return snprintf(uuid, size, "GPU-%ld0ab-cd", device), SUCCESS;
}

int nvmlDeviceGetUtilizationRates(long device, unsigned rates[2]) {
  return device == PARTITION ? NOT_SUPPORTED : (rates[0] = 10 * device, rates[1] = 1, SUCCESS);
}

int nvmlDeviceGetMemoryInfo_v2(long device, struct MemoryV2 *memory) {
  if (memory->version != (sizeof *memory | 2 << 24)) return INVALID_ARGUMENT;
  if (device == PARTITION) return NOT_SUPPORTED;
  return memory->total = 8ULL << 30, memory->used = (Bytes)device << 30, SUCCESS;
}

int nvmlDeviceGetMemoryInfo(long device, struct Memory *memory) {
  return memory->total = 8ULL << 30, memory->used = 4ULL << 30, SUCCESS;
}

int nvmlDeviceGetPowerUsage(long device, unsigned *milliwatts) { return *milliwatts = 250500, SUCCESS; }
int nvmlDeviceGetTemperature(long device, int sensor, unsigned *degrees) { return *degrees = 61, SUCCESS; }
