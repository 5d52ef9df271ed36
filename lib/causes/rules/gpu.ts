// What the GPU runtime's fault handlers print, and the errors that HIP returns.
import { ASSERTION, type Rule } from './rule.js';
import { hipError } from './statuses.js';

const GPU_FAULT = { conclusive: true, explainsTimeout: true };
const HARDWARE_ERROR = {
  kind: 'gpu-hardware-error',
  summary: 'the GPU had an uncorrectable memory error',
  advice: 'take this GPU out of service, and look at its error counts (amd-smi metric --ecc)',
};
const HANG = {
  kind: 'gpu-hang',
  summary: 'the GPU hung',
  advice: 'look for amdgpu lines in dmesg, and run the test on another GPU; this one may need a reset',
};
const MEMORY_FAULT = {
  kind: 'gpu-memory-fault',
  summary: 'a GPU memory fault',
  advice: 'set AMD_SERIALIZE_KERNEL=3 and AMD_LOG_LEVEL=3 to see the kernel, or use exec with rocgdb',
};
export const NO_KERNEL_IMAGE = {
  kind: 'no-kernel-image',
  summary: 'the build has no code for this GPU',
  advice: 'install the build for the architecture that doctor shows, and check HSA_OVERRIDE_GFX_VERSION',
};
export const GPU_MEMORY = {
  kind: 'out-of-memory',
  summary: 'the GPU ran out of memory',
  advice: 'see what else uses this GPU (amd-smi process), or lower --parallel',
};
const NO_DEVICE = {
  kind: 'no-device',
  summary: 'no GPU was visible',
  advice: 'run doctor, which checks the driver, the permissions and the *_VISIBLE_DEVICES variables',
};

export const GPU_FAULTS: readonly Rule[] = [
  {
    ...HARDWARE_ERROR,
    pattern: /Reason: [DS]RAM ECC failure|HW Exception by GPU .{0,100}reason :ECC/,
    ...GPU_FAULT,
  },
  { ...HANG, pattern: /HW Exception by GPU|Reason: Generic hang recovery/, ...GPU_FAULT },
  {
    ...MEMORY_FAULT,
    pattern:
      /Memory (?:access fault by GPU|Fault Error \[|critical error by agent)|HSA_STATUS_ERROR_MEMORY_(?:FAULT|APERTURE_VIOLATION)/,
    ...GPU_FAULT,
  },
  { ...GPU_MEMORY, pattern: /borting with error ?: HSA_STATUS_ERROR_OUT_OF_RESOURCES/, ...GPU_FAULT },
  { ...NO_KERNEL_IMAGE, pattern: /borting with error ?: HSA_STATUS_ERROR_INVALID_ISA/, ...GPU_FAULT },
  {
    kind: 'sanitizer',
    pattern:
      /(?:ERROR|WARNING): (\w{1,30}Sanitizer): (?:attempting )?(data race|detected memory leaks|[A-Za-z-]{1,40})/,
    summary: '$1 reported an error ($2)',
    conclusive: true,
  },
  // A kernel's failed assertion is followed by a queue error.
  {
    ...ASSERTION,
    pattern: /ssertion [`'](?<=([\w.+-]{1,100})(?<!\bmalloc\.c):(\d{1,9}): .{0,1000}).{0,1000}' failed/,
    conclusive: true,
  },
  {
    kind: 'gpu-kernel-error',
    pattern: /borting with error ?: (HSA_STATUS_ERROR\w{0,40})/,
    summary: 'a GPU kernel ended with $1',
    ...GPU_FAULT,
  },
];

export const HIP_ERRORS: readonly Rule[] = [
  // Faults come first, so that no other error of a case hides that its process is poisoned.
  {
    ...HARDWARE_ERROR,
    pattern: hipError([214], 'hipErrorECCNotCorrectable|uncorrectable ECC error encountered'),
  },
  { ...HANG, pattern: hipError([702], 'hipErrorLaunchTimeOut|the launch timed out and was terminated') },
  {
    ...MEMORY_FAULT,
    pattern: hipError([700], 'hipErrorIllegalAddress|an illegal memory access was encountered'),
  },
  {
    kind: 'gpu-kernel-error',
    pattern: hipError([719], 'hipErrorLaunchFailure|unspecified launch failure'),
    summary: 'a GPU kernel failed',
  },
  {
    ...NO_DEVICE,
    pattern: hipError(
      [100],
      'hipErrorNoDevice|no ROCm-capable device|No HIP GPUs are available|ROCk module is NOT loaded|Unable to open /dev/kfd',
    ),
  },
  {
    ...NO_KERNEL_IMAGE,
    pattern: hipError(
      [98, 200, 209, 218],
      'hipError(?:NoBinaryForGpu|Invalid(?:DeviceFunction|Image|KernelFile))|no kernel image is available|device kernel image is invalid|invalid (?:device function|kernel file)|Unable to find code object for all|Cannot find (?:CO in the bundle|Symbol with name)',
    ),
  },
  // These messages give no reason, so they come after the faults that can lead to them.
  {
    ...NO_DEVICE,
    pattern:
      /cannot get device count|(?:Error|Tensile host): No devices found|hipGetDevice(?:Count)? failed|Call returned HSA_STATUS_ERROR_OUT_OF_RESOURCES/,
  },
  {
    ...NO_DEVICE,
    pattern: hipError([101], 'hipErrorInvalidDevice\\b|invalid device ordinal'),
    summary: 'a GPU that it asked for was not visible',
  },
  { ...NO_KERNEL_IMAGE, pattern: /Could not initialize Tensile host/, conclusive: true },
  { ...GPU_MEMORY, pattern: hipError([2], 'hipError(?:OutOfMemory|MemoryAllocation)|HIP out of memory') },
];
