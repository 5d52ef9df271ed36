// Fault injection for the HIP stand-in. Variables choose the fault; each process counts for itself.
//
// HIP_STAND_IN_FAULT  abort         calls abort() in the launching thread
//                     segv          raises SIGSEGV in the launching thread
//                     hang          never returns from the launch
//                     memory-fault  prints ROCr's message and aborts in another thread, as ROCr does
//                     exit-0        calls exit(0)
//                     sticky        this and all later calls fail with error 700, an illegal address
//                     oom           all later allocations fail with error 2, out of memory
//                     lost          as sticky, but counted in calls of hipMemGetInfo and not in launches.
//                                   rocfft-test makes those before a case's work, so the GPU is lost between cases
// HIP_STAND_IN_AT     The launch at which it strikes, from 1. The default is 1.
// HIP_STAND_IN_EVERY  It strikes again after every so many launches, if the process survives.
// HIP_STAND_IN_GPU    It strikes only where ROCR_VISIBLE_DEVICES has exactly this value.
// HIP_STAND_IN_ONCE   It strikes only if it can create this file, so once over all processes.
#pragma once

#include <hip/hip_runtime_api.h>

namespace faults {

// What a call returns that has no failure of its own: success, until a sticky error is set.
hipError_t status();

bool outOfMemory();

// Each counts one call, injects the fault if it is due, and returns status().
hipError_t onLaunch();
hipError_t onMemoryQuery();

}  // namespace faults
