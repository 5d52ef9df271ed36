// Stands in for libamdhip64.so.5: one gfx90a whose memory is the host's and whose kernels do nothing.
// It has only the functions that the programs in components.js import. faults.h lists the faults.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "faults.h"

namespace {

constexpr size_t deviceBytes = size_t{1} << 30;
constexpr int computeUnits = 104;
constexpr int wavefrontSize = 64;
constexpr int threadsPerBlock = 1024;
constexpr int sharedBytesPerBlock = 64 << 10;
constexpr char compiledCode[] = "no code";

// Callers compare handles and test them for null, but never look behind them.
template <typename Handle>
Handle newHandle() {
  static std::atomic<uintptr_t> last{0x1000};
  return reinterpret_cast<Handle>(last += 16);
}

template <typename Handle>
hipError_t create(Handle* handle) {
  *handle = newHandle<Handle>();
  return faults::status();
}

// The memory is zeroed, so that a case which reads a kernel's output ends the same way in every process.
hipError_t allocate(void** pointer, size_t bytes) {
  *pointer = nullptr;
  if (faults::status() != hipSuccess || bytes == 0) {
    return faults::status();
  }
  if (!faults::outOfMemory() && bytes <= deviceBytes) {
    *pointer = std::calloc(1, bytes);
  }
  return *pointer == nullptr ? hipErrorOutOfMemory : hipSuccess;
}

hipError_t release(void* pointer) {
  std::free(pointer);
  return faults::status();
}

hipError_t copyRows(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t rows) {
  if (faults::status() != hipSuccess || width == 0 || rows == 0) {
    return faults::status();
  }
  if (to == nullptr || from == nullptr) {
    return hipErrorInvalidValue;
  }
  for (size_t row = 0; row < rows; row++) {
    std::memmove(static_cast<char*>(to) + row * toPitch, static_cast<const char*>(from) + row * fromPitch, width);
  }
  return hipSuccess;
}

hipError_t copy(void* to, const void* from, size_t bytes) {
  return copyRows(to, bytes, from, bytes, bytes, 1);
}

hipError_t fill(void* to, int value, size_t bytes) {
  if (faults::status() != hipSuccess || bytes == 0) {
    return faults::status();
  }
  if (to == nullptr) {
    return hipErrorInvalidValue;
  }
  std::memset(to, value, bytes);
  return hipSuccess;
}

struct ErrorText {
  const char* name;
  const char* description;
};

ErrorText describe(hipError_t error) {
  switch (error) {
    case hipSuccess:
      return {"hipSuccess", "no error"};
    case hipErrorInvalidValue:
      return {"hipErrorInvalidValue", "invalid argument"};
    case hipErrorOutOfMemory:
      return {"hipErrorOutOfMemory", "out of memory"};
    case hipErrorIllegalAddress:
      return {"hipErrorIllegalAddress", "an illegal memory access was encountered"};
    default:
      return {"hipErrorUnknown", "unknown error"};
  }
}

}  // namespace

// The one function with C++ linkage. Tensile launches through it.
hipError_t hipExtModuleLaunchKernel(hipFunction_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, size_t,
                                    hipStream_t, void**, void**, hipEvent_t, hipEvent_t, uint32_t) {
  return faults::onLaunch();
}

extern "C" {

// Calls that the HIP compiler generates

void** __hipRegisterFatBinary(const void*) {
  return newHandle<void**>();
}

void __hipUnregisterFatBinary(void**) {}

void __hipRegisterFunction(void**, ...) {}

void __hipRegisterVar(void**, ...) {}

// The configuration is only handed on to hipLaunchKernel, which ignores it.
hipError_t __hipPushCallConfiguration(dim3, dim3, size_t, hipStream_t) {
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3*, dim3*, size_t*, hipStream_t*) {
  return hipSuccess;
}

// Kernels

hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t, hipStream_t) {
  return faults::onLaunch();
}

hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 hipStream_t, void**, void**) {
  return faults::onLaunch();
}

hipError_t hipModuleLoadData(hipModule_t* module, const void*) {
  return create(module);
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t, const char*) {
  return create(function);
}

hipError_t hipModuleUnload(hipModule_t) {
  return faults::status();
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t, int, size_t) {
  *blocks = 1;
  return faults::status();
}

// The device. It can still be described after a sticky error.

hipError_t hipRuntimeGetVersion(int* version) {
  *version = HIP_VERSION;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
  *count = 1;
  return hipSuccess;
}

hipError_t hipGetDevice(int* device) {
  *device = 0;
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  return device == 0 ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  *properties = {};
  std::strcpy(properties->name, "HIP stand-in");
  std::strcpy(properties->gcnArchName, "gfx90a");
  properties->gcnArch = 910;
  properties->major = 9;
  properties->totalGlobalMem = deviceBytes;
  properties->multiProcessorCount = computeUnits;
  properties->warpSize = wavefrontSize;
  properties->maxThreadsPerBlock = threadsPerBlock;
  properties->maxThreadsPerMultiProcessor = 2 * threadsPerBlock;
  properties->sharedMemPerBlock = sharedBytesPerBlock;
  properties->maxSharedMemoryPerMultiProcessor = sharedBytesPerBlock;
  for (int axis = 0; axis < 3; axis++) {
    properties->maxThreadsDim[axis] = threadsPerBlock;
    properties->maxGridSize[axis] = INT32_MAX;
  }
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
  switch (attribute) {
    case hipDeviceAttributeMultiprocessorCount:
      *value = computeUnits;
      break;
    case hipDeviceAttributeWarpSize:
      *value = wavefrontSize;
      break;
    case hipDeviceAttributeMaxThreadsPerBlock:
      *value = threadsPerBlock;
      break;
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
      *value = sharedBytesPerBlock;
      break;
    default:
      *value = 0;
  }
  return hipSuccess;
}

hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t) {
  *value = deviceBytes;
  return hipSuccess;
}

int hipGetStreamDeviceId(hipStream_t) {
  return 0;
}

hipError_t hipDeviceReset() {
  return hipSuccess;
}

hipError_t hipDeviceSynchronize() {
  return faults::status();
}

// Errors

hipError_t hipGetLastError() {
  return faults::status();
}

hipError_t hipPeekAtLastError() {
  return faults::status();
}

const char* hipGetErrorName(hipError_t error) {
  return describe(error).name;
}

const char* hipGetErrorString(hipError_t error) {
  return describe(error).description;
}

// Memory

hipError_t hipMemGetInfo(size_t* available, size_t* total) {
  *available = deviceBytes;
  *total = deviceBytes;
  return faults::onMemoryQuery();
}

hipError_t hipMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes);
}

hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t) {
  return allocate(pointer, bytes);
}

hipError_t hipMallocManaged(void** pointer, size_t bytes, unsigned) {
  return allocate(pointer, bytes);
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned) {
  return allocate(pointer, bytes);
}

hipError_t hipFree(void* pointer) {
  return release(pointer);
}

hipError_t hipFreeAsync(void* pointer, hipStream_t) {
  return release(pointer);
}

hipError_t hipHostFree(void* pointer) {
  return release(pointer);
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind) {
  return copy(to, from, bytes);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind, hipStream_t) {
  return copy(to, from, bytes);
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind, hipStream_t) {
  return copy(to, from, bytes);
}

hipError_t hipMemcpyPeerAsync(void* to, int, const void* from, int, size_t bytes, hipStream_t) {
  return copy(to, from, bytes);
}

hipError_t hipMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t rows,
                       hipMemcpyKind) {
  return copyRows(to, toPitch, from, fromPitch, width, rows);
}

hipError_t hipMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t rows,
                            hipMemcpyKind, hipStream_t) {
  return copyRows(to, toPitch, from, fromPitch, width, rows);
}

// No code object is loaded, so a device symbol reads as zeros.
hipError_t hipMemcpyFromSymbol(void* to, const void*, size_t bytes, size_t, hipMemcpyKind) {
  return fill(to, 0, bytes);
}

hipError_t hipMemset(void* to, int value, size_t bytes) {
  return fill(to, value, bytes);
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t) {
  return fill(to, value, bytes);
}

hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t rows, hipStream_t) {
  hipError_t status = faults::status();
  for (size_t row = 0; row < rows && status == hipSuccess; row++) {
    status = fill(static_cast<char*>(to) + row * pitch, value, width);
  }
  return status;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  *attributes = {};
  attributes->memoryType = hipMemoryTypeDevice;
  attributes->devicePointer = const_cast<void*>(pointer);
  return faults::status();
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int) {
  return create(pool);
}

hipError_t hipMemPoolTrimTo(hipMemPool_t, size_t) {
  return faults::status();
}

// Streams, events and graphs. All work is done when its call returns, so there is nothing to wait for or replay.

hipError_t hipStreamCreate(hipStream_t* stream) {
  return create(stream);
}

hipError_t hipStreamDestroy(hipStream_t) {
  return faults::status();
}

hipError_t hipStreamQuery(hipStream_t) {
  return faults::status();
}

hipError_t hipStreamSynchronize(hipStream_t) {
  return faults::status();
}

hipError_t hipStreamBeginCapture(hipStream_t, hipStreamCaptureMode) {
  return faults::status();
}

hipError_t hipStreamEndCapture(hipStream_t, hipGraph_t* graph) {
  return create(graph);
}

hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* capture) {
  *capture = hipStreamCaptureStatusNone;
  return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t* event) {
  return create(event);
}

hipError_t hipEventDestroy(hipEvent_t) {
  return faults::status();
}

hipError_t hipEventRecord(hipEvent_t, hipStream_t) {
  return faults::status();
}

hipError_t hipEventSynchronize(hipEvent_t) {
  return faults::status();
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t, hipEvent_t) {
  *milliseconds = 1;
  return faults::status();
}

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t, hipGraphNode_t*, char*, size_t) {
  return create(executable);
}

hipError_t hipGraphLaunch(hipGraphExec_t, hipStream_t) {
  return faults::status();
}

hipError_t hipGraphExecDestroy(hipGraphExec_t) {
  return faults::status();
}

hipError_t hipGraphDestroy(hipGraph_t) {
  return faults::status();
}

// Run-time compilation, which rocFFT uses for its kernels

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char*, const char*, int, const char**, const char**) {
  *program = newHandle<hiprtcProgram>();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram, int, const char**) {
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram*) {
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram, size_t* bytes) {
  *bytes = sizeof compiledCode;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram, char* code) {
  std::memcpy(code, compiledCode, sizeof compiledCode);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram, size_t* bytes) {
  *bytes = 0;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram, char*) {
  return HIPRTC_SUCCESS;
}

}  // extern "C"
