// What ROCm's programs print, and what looks like it in a healthy or an ordinary failing run.
import t from 'tap';
import { Rulebook, pickBestClue, describeClue, findGpuFault } from '../../dist/causes/rulebook.js';
import { equality, required } from '../support/assertions.js';

const rulebook = new Rulebook('suite', [], {});
const PLAIN = 'an assertion failed at a.cpp:3';

/** As a driver passes output on with its lines trimmed, both forms must give the same. */
function diagnose(message, book = rulebook) {
  const text = `/src/a.cpp:3: Failure\n${message}\n`;
  const [asPrinted, trimmed] = book
    .search([text, text.replace(/^ +/gm, '')])
    .map((clues) => describeClue(pickBestClue(clues)));
  return trimmed.summary === asPrinted.summary ? asPrinted : { kind: 'differs when trimmed' };
}

const MESSAGES = {
  'no-device': [
    'Query device error: cannot get device count',
    'Error: cannot get device count',
    'Error: No devices found',
    'RuntimeError: No HIP GPUs are available',
    'hip error code: 100 at a.cpp:7',
    'HIP error: 100 line: 7',
    "terminate called after throwing an instance of 'std::runtime_error'\n  what():  hipGetDevice failed.",
    'hsa api call failure at: a.cc:1\nCall returned HSA_STATUS_ERROR_OUT_OF_RESOURCES: The runtime failed',
    "hip error: 'invalid device ordinal'(101) at a.cpp:7",
  ],
  'no-kernel-image': [
    'rocblaslt error: Cannot read "/r/TensileLibrary_lazy_gfx950.dat": No such file or directory',
    'hipsparselt_error: Could not load /r/TensileLibrary_lazy_gfx942.dat',
    'hip API error hipErrorInvalidKernelFile',
    'HIP error: invalid kernel file',
    'Cannot find Symbol with name: _Z6kernelv',
    'hipModuleLoad returned error code 209',
  ],
  'out-of-memory': [
    "Warning: hip can't allocate 4096 bytes (0 GB)",
    'Error allocating 400 bytes (0 GB)',
    'hipMalloc failure with error 2',
    'Received uncaught exception: rocblas_status_memory_error',
    'hipBLAS error: HIPBLAS_STATUS_ALLOC_FAILED at a.hpp:7',
    'C++ exception with description "miopenStatusAllocFailed" thrown in the test body.',
    `${equality(['dA.memcheck()', 2], ['hipSuccess', 0])}\nfree(): double free detected in tcache 2`,
  ],
  'gpu-memory-fault': [
    'hipGetDevice failed with error 700',
    'rocblaslt error: Could not load "TensileLibrary.dat"\nHIP error: an illegal memory access was encountered',
    'Expected Error: invalid argument\nActual Error:   an illegal memory access was encountered',
    '[  DEATH   ] Memory access fault by GPU node-1\nMemory access fault by GPU node-1',
    equality(['status', 'hipErrorIllegalAddress'], ['hipErrorInvalidValue']),
    required('hipErrorIllegalAddress == hipSuccess', '700 == 0'),
  ],
  'gpu-hang': [
    'the launch timed out and was terminated',
    'HW Exception by GPU\nAborting tests due to an alarm timeout.',
  ],
  'gpu-hardware-error': ['uncorrectable ECC error encountered'],
  timeout: ['Aborting tests due to an alarm timeout.'],
  signal: ["Warning: hip can't allocate 4096 bytes (0 GB)\nReceived Segmentation fault signal"],
  'cpp-exception': ['Received uncaught exception: vector::_M_range_check', 'Received uncaught exception'],
  sanitizer: ['==7==ASan runtime does not come first in initial library list'],
  'missing-file': [
    "# cannot open file '/r/matrices/nos1.csr'",
    'Cannot open [read] /r/matrices/nos1.bin\nhipSPARSE error: HIPSPARSE_STATUS_INTERNAL_ERROR',
    'Cannot open ./rocblas_gtest.data: No such file or directory',
    'Error: rocsparse_test.data not found',
  ],
  communication: [
    "node: Test NCCL failure common.cu:1285 'internal error'",
    'node:1:2 [1] p2p.cc:220 NCCL WARN hipIpcGetMemHandle failed : invalid argument',
    'ncclSystemError: System call failed',
    'There are not enough slots available in the system to satisfy the 4',
    '*** An error occurred in MPI_Init',
    'Abort(1) on node 0: Fatal error in internal_Init: Other MPI error',
    '[ ERROR    ] Child process 0 fails NCCL call ncclGroupEnd with code 3',
    'Fatal error in PMPI_Init_thread: Other MPI error',
    'mpirun has detected an attempt to run as root.',
  ],
  'heap-corruption': [
    'invalid fastbin entry (free)',
    '__malloc_info(): unaligned fastbin chunk detected',
    'break adjusted to free malloc space',
    'corrupted double-linked list (not small)',
    'corrupted size vs. prev_size while consolidating',
    'double free or corruption (!prev)',
    'free(): chunks in smallbin corrupted',
    'free(): corrupted unsorted chunks',
    'free(): double free detected in tcache 2',
    'free(): invalid next size (fast)',
    'free(): too many chunks detected in tcache',
    'int_mallinfo(): unaligned fastbin chunk detected',
    'malloc(): largebin double linked list corrupted (bk)',
    'malloc(): memory corruption (fast)',
    'malloc(): mismatching next->prev_size (unsorted)',
    'malloc(): unsorted double linked list corrupted\nAborting tests due to an alarm timeout.',
    'malloc_consolidate(): invalid chunk size',
    'mremap_chunk(): invalid pointer',
    'munmap_chunk(): invalid pointer',
    'an unfinished line...realloc(): invalid old size',
    'tcache_thread_shutdown(): unaligned tcache chunk detected',
    'Fatal glibc error: malloc assertion failure in sysmalloc: (old_top == initial_top (av))',
    'Fatal glibc error: malloc.c:2599 (sysmalloc): assertion failed: (old_top == initial_top (av))',
    "a: malloc.c:2379: sysmalloc: Assertion `old_size == 0' failed.",
  ],
};

t.test('each message has its kind', async (t) => {
  for (const [kind, messages] of Object.entries(MESSAGES))
    for (const message of messages) t.equal(diagnose(message).kind, kind, message);
});

t.test("HIP's numbers have their kinds in the assertions of both frameworks", async (t) => {
  const kinds = {
    2: 'out-of-memory',
    98: 'no-kernel-image',
    100: 'no-device',
    101: 'no-device',
    200: 'no-kernel-image',
    209: 'no-kernel-image',
    214: 'gpu-hardware-error',
    218: 'no-kernel-image',
    700: 'gpu-memory-fault',
    702: 'gpu-hang',
    709: 'library-error',
    719: 'gpu-kernel-error',
  };
  for (const [code, kind] of Object.entries(kinds)) {
    const forms = [
      equality(['error', code], ['hipSuccess', 0]),
      equality(['hipSuccess', 0], ['error', code]),
      required('hipFree(p) == hipSuccess', `${code} == 0`),
      required('hipSuccess == hipFree(p)', `0 == ${code}`),
    ];
    t.strictSame(
      forms.map((form) => diagnose(form).kind),
      Array(4).fill(kind),
      code,
    );
  }
});

t.test('the status that a call returned is the cause', async (t) => {
  for (const [message, status] of [
    ["rocBLAS error: 'rocblas_status_internal_error'(6) at a.hpp:1", 'rocblas_status_internal_error'],
    ['Received uncaught exception: rocblas_status_invalid_size', 'rocblas_status_invalid_size'],
    [
      'rocBLAS status error: Expected rocblas_status_memory_error, received rocblas_status_invalid_size',
      'rocblas_status_invalid_size',
    ],
    ['MIOpen Error: miopenStatusBadParm', 'miopenStatusBadParm'],
    ['amdsmi_init failed: AMDSMI_STATUS_DRIVER_NOT_LOADED', 'AMDSMI_STATUS_DRIVER_NOT_LOADED'],
    ['rocDecCreateDecoder(&d, &info) returned ROCDEC_RUNTIME_ERROR at a.cpp:4', 'ROCDEC_RUNTIME_ERROR'],
    ["HIP failure: hipFree(p) failed with 'status: hipErrorInvalidValue'", 'hipErrorInvalidValue'],
    [
      equality(['rocsparse_status_thrown_exception', 13], ['rocsparse_status_success', 0]),
      'rocsparse_status_thrown_exception',
    ],
    [
      equality(['HIPBLAS_STATUS_ALLOC_FAILED'], ['status', 'HIPBLAS_STATUS_INVALID_VALUE']),
      'HIPBLAS_STATUS_INVALID_VALUE',
    ],
    [
      equality(['expected', 'HIPSOLVER_STATUS_ALLOC_FAILED'], ['status', 'HIPSOLVER_STATUS_INTERNAL_ERROR']),
      'HIPSOLVER_STATUS_INTERNAL_ERROR',
    ],
    [equality(['status__', 6], ['rocblas_status_success', 0]), '6 in place of rocblas_status_success'],
    [equality(['HIPFFT_SUCCESS', 0], ['result', 5]), '5 in place of HIPFFT_SUCCESS'],
    [required('f() == miopenStatusSuccess', '3 == 0'), '3 in place of miopenStatusSuccess'],
  ])
    t.has(diagnose(message), { kind: 'library-error', summary: `a call returned ${status}` }, message);
});

t.test('what a test expected is not its cause', async (t) => {
  for (const expected of ['hipErrorIllegalAddress', 'hipErrorOutOfMemory', 'rocblas_status_memory_error'])
    for (const message of [
      equality(['status', 0], [expected, 5]),
      equality([expected, 5], ['status', 0]),
      equality(['status', 'hipSuccess'], [expected]),
      equality(['hipGetLastError()'], [expected]),
      equality([expected], ['status', 'hipSuccess']),
      required(`hipGetLastError() == ${expected}`, '0 == 700'),
      required(`${expected} == error`, '700 == 0'),
      `Expected: (error) != (${expected}), actual: 2 vs 2`,
      `status error: Expected ${expected}, received rocblas_status_success`,
    ])
      t.equal(diagnose(message).summary, PLAIN, message);
  for (const words of [
    'out of memory',
    'invalid device ordinal',
    'no kernel image is available for execution',
  ]) {
    const message = `Matching Errors:\n    Expected Error: ${words}\n    Actual Error:   no error`;
    t.equal(diagnose(message).summary, PLAIN, message);
  }
});

t.test("a death test's own output is no evidence", async (t) => {
  for (const words of [
    'Memory access fault by GPU node-2 (Agent handle: 0x1) on address 0x1000. Reason: Unknown.',
    ':0:rocdevice.cpp :2992: Callback: Queue 0x1 aborting with error : HSA_STATUS_ERROR_EXCEPTION',
    'hipDeviceSynchronize returned error 719',
    "k.cpp:9: void k(): Device-side assertion `n > 0' failed.",
    '==1==ERROR: AddressSanitizer: heap-use-after-free',
  ]) {
    const message = `Death test: die("${words}")\n    Result: died but not with expected error.\n  Expected: contains regular expression "${words}"\nActual msg:\n[  DEATH   ] ${words}\n[  DEATH   ] `;
    t.strictSame([diagnose(message).summary, findGpuFault(message)], [PLAIN, undefined], words);
  }
});

t.test('healthy output names no cause', async (t) => {
  for (const message of [
    'Query device success: there are 1 devices',
    'hipGetDeviceCount: 2',
    'hipBLAS error 700',
    'hipblas_gemm: error: 2',
    'hipMemcpy: relative error 2.5e-3',
    equality(['rows', 100], ['columns', 2]),
    equality(['x', '2.5'], ['hipSuccess', 0]),
    required('count(hipSuccess) == 0', '700 == 0'),
    'in the section out of memory / hipErrorIllegalAddress',
    'checking rocblas_status_invalid_size',
    'the call returned rocblas_status_success',
    'error: rocblas_status_to_string(status) is wrong',
    'error: hsa_status_t is too small',
    'error: exit_status_code is 3',
    'failed: HIP_CHECK_ERROR(call)',
    equality(['status', 'hipStreamCaptureStatusActive'], ['wanted', 0]),
    'init.cc:127 NCCL WARN Missing "iommu=pt" from kernel command line which can lead to system instablity or hang!',
    'NCCL INFO NET/Plugin: Plugin load returned 2 : libnccl-net.so: cannot open shared object file',
    'Value of: ncclCommGetAsyncError(comm, &state)',
    'mpirun detected that one or more processes exited with non-zero status',
    '/opt/amdgpu/share/libdrm/amdgpu.ids: No such file or directory',
    'Could not open libnuma. Returning',
    'Failed to open libfoo.so.1',
    'Warning: unable to open /r/gfx942.kdb',
    'Failed to open /sys/class/drm/card0/device/pp_od_clk_voltage',
    'hipModuleLoad failed: Kernels.so-000-gfx950.hsaco\n error: file not found',
    'malloc(): 12 ms',
    'hipMalloc(): invalid size is refused',
    'device_free(): invalid pointer is refused',
  ])
    t.equal(diagnose(message).summary, PLAIN, message);
});

t.test("a profile's fallback gives way to a fault, and not to a status", async (t) => {
  const own = { kind: 'own', matches: 'no plan', summary: 'it has no plan', fallback: true };
  const book = new Rulebook('suite', [own], {});
  t.equal(diagnose('no plan\nhipErrorIllegalAddress', book).kind, 'gpu-memory-fault');
  t.equal(diagnose('error: HIPFFT_INTERNAL_ERROR\nno plan', book).kind, 'own');
});
