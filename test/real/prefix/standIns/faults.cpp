#include "faults.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace {

std::atomic<hipError_t> stickyError{hipSuccess};
std::atomic<bool> memoryExhausted{false};

void raiseSegv() {
  std::raise(SIGSEGV);
}

void hang() {
  while (true) {
    pause();
  }
}

// A signal handler that guards only the case's own thread, as rocblas-test's does, cannot catch this.
void abortInAnotherThread() {
  std::thread handler([] {
    std::fputs(
        "Memory access fault by GPU node-1 (Agent handle: 0x5600c0de0000) on address 0x7f00dead0000. "
        "Reason: Page not present or supervisor privilege.\n",
        stderr);
    std::abort();
  });
  handler.join();
}

void exitWithSuccess() {
  std::exit(0);
}

void setStickyError() {
  stickyError = hipErrorIllegalAddress;
}

void exhaustMemory() {
  memoryExhausted = true;
}

enum class Call { launch, memoryQuery };

struct Fault {
  const char* name;
  Call countedCall;
  void (*inject)();
};

constexpr Fault knownFaults[] = {
    {"abort", Call::launch, std::abort},
    {"segv", Call::launch, raiseSegv},
    {"hang", Call::launch, hang},
    {"memory-fault", Call::launch, abortInAnotherThread},
    {"exit-0", Call::launch, exitWithSuccess},
    {"sticky", Call::launch, setStickyError},
    {"oom", Call::launch, exhaustMemory},
    {"lost", Call::memoryQuery, setStickyError},
};

// A typing error must not turn a test of a fault into a test of none.
[[noreturn]] void refuse(const char* variable, const char* expected) {
  std::fprintf(stderr, "HIP stand-in: %s is \"%s\", expected %s\n", variable, std::getenv(variable), expected);
  _exit(2);
}

const Fault* readFault(const char* variable) {
  const char* name = std::getenv(variable);
  if (name == nullptr) {
    return nullptr;
  }
  for (const Fault& fault : knownFaults) {
    if (std::strcmp(fault.name, name) == 0) {
      return &fault;
    }
  }
  refuse(variable, "a fault that faults.h lists");
}

long readCount(const char* variable, long fallback) {
  const char* text = std::getenv(variable);
  if (text == nullptr) {
    return fallback;
  }
  char* end = nullptr;
  const long count = std::strtol(text, &end, 10);
  if (*end != '\0' || count < 1) {
    refuse(variable, "a number from 1");
  }
  return count;
}

const Fault* const chosenFault = readFault("HIP_STAND_IN_FAULT");
const long firstStrike = readCount("HIP_STAND_IN_AT", 1);
const long period = readCount("HIP_STAND_IN_EVERY", 0);

bool isDue(long count) {
  if (period == 0) {
    return count == firstStrike;
  }
  return count >= firstStrike && (count - firstStrike) % period == 0;
}

bool isOnFaultyGpu() {
  const char* faulty = std::getenv("HIP_STAND_IN_GPU");
  if (faulty == nullptr) {
    return true;
  }
  const char* visible = std::getenv("ROCR_VISIBLE_DEVICES");
  return visible != nullptr && std::strcmp(faulty, visible) == 0;
}

// O_EXCL lets exactly one of several concurrent processes win.
bool claimStrike() {
  const char* marker = std::getenv("HIP_STAND_IN_ONCE");
  if (marker == nullptr) {
    return true;
  }
  const int descriptor = open(marker, O_CREAT | O_EXCL | O_WRONLY, 0644);
  if (descriptor >= 0) {
    close(descriptor);
    return true;
  }
  if (errno != EEXIST) {
    refuse("HIP_STAND_IN_ONCE", "a file that can be created");
  }
  return false;
}

hipError_t countCall(Call call) {
  static std::atomic<long> count{0};
  if (chosenFault == nullptr || chosenFault->countedCall != call) {
    return stickyError;
  }
  if (isDue(++count) && isOnFaultyGpu() && claimStrike()) {
    chosenFault->inject();
  }
  return stickyError;
}

}  // namespace

hipError_t faults::status() {
  return stickyError;
}

bool faults::outOfMemory() {
  return memoryExhausted;
}

hipError_t faults::onLaunch() {
  return countCall(Call::launch);
}

hipError_t faults::onMemoryQuery() {
  return countCall(Call::memoryQuery);
}
