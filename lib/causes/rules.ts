// What a failure's output can show. The first rule that matches counts, so causes come before their consequences.
// No pattern here may backtrack without bound: only a profile's rules run under a time limit.
// Each starts with fixed words and looks behind for the rest, which is many times quicker on a long log.

export interface Rule {
  /** The public `causeKind`. */
  kind: string;
  pattern: RegExp;
  /** `$1` and `$2` stand for the pattern's groups, which must be the same for like failures. */
  summary: string;
  advice?: string;
  /** A passing case does not print this, whereas one may well provoke and print "out of memory". */
  conclusive?: boolean;
  /** It can be why a test hangs. */
  explainsTimeout?: boolean;
  /** Of several matches the last counts, and not the first. */
  last?: boolean;
}

const CHECK_GPU =
  'look for amdgpu lines in dmesg, and run the test on another GPU; this one may need a reset';
const GPU_FAULT = { conclusive: true, explainsTimeout: true };
const MEMORY_FAULT = {
  kind: 'gpu-memory-fault',
  summary: 'a GPU memory fault',
  advice: 'set AMD_SERIALIZE_KERNEL=3 and AMD_LOG_LEVEL=3 to see the kernel, or use exec with rocgdb',
};
const NO_KERNEL_IMAGE = {
  kind: 'no-kernel-image',
  summary: 'the build has no code for this GPU',
  advice: 'install the build for the architecture that doctor shows, and check HSA_OVERRIDE_GFX_VERSION',
};
const GPU_MEMORY = {
  kind: 'out-of-memory',
  summary: 'the GPU ran out of memory',
  advice: 'see what else uses this GPU (amd-smi process), or lower --parallel',
};
const MORE_MEMORY = 'give the job more memory, or lower --parallel or --gpus';
const LIBRARY_ADVICE = 'run doctor, which shows where each library comes from';
const ASSERTION = { kind: 'assertion', summary: 'an assertion failed at $1:$2' };

/** One of HIP's errors: by its words, or by its number in a message or in an assertion against `hipSuccess`. */
function hipError(code: number, words: string): RegExp {
  const value = `Which is: ${code}\\b`;
  const inAssertion = `${value}(?:(?=\\s{1,20}hipSuccess)|(?<=hipSuccess\\s{1,20}Which is: 0\\n.{0,500}\\s{1,20}${value}))`;
  const inMessage = `error(?: code:?)? ${code}\\b(?!\\.\\d)(?<=\\b(?:hip[A-Z ]|HIP).{0,200})`;
  return new RegExp(`${words}|${inAssertion}|${inMessage}`);
}

export const OOM_KILL = {
  kind: 'out-of-memory',
  summary: 'killed for lack of memory',
  advice: MORE_MEMORY,
};

/** What a shell says of a command that got SIGKILL. */
export const KILLED: Rule = {
  ...OOM_KILL,
  summary: `probably ${OOM_KILL.summary}`,
  pattern: /^Killed$|: line \d+: +\d+ Killed /m,
};

export const RULES: readonly Rule[] = [
  {
    kind: 'gpu-hardware-error',
    pattern: /Reason: [DS]RAM ECC failure|HW Exception by GPU .{0,100}reason :ECC/,
    summary: 'the GPU had an uncorrectable memory error',
    advice: 'take this GPU out of service, and look at its error counts (amd-smi metric --ecc)',
    ...GPU_FAULT,
  },
  {
    kind: 'gpu-hang',
    pattern: /HW Exception by GPU|Reason: Generic hang recovery/,
    summary: 'the GPU hung',
    advice: CHECK_GPU,
    ...GPU_FAULT,
  },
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
    pattern: /ssertion [`'](?<=([\w.+-]{1,100}):(\d{1,9}): .{0,1000}).{0,1000}' failed/,
    conclusive: true,
  },
  {
    kind: 'gpu-kernel-error',
    pattern: /borting with error ?: (HSA_STATUS_ERROR\w{0,40})/,
    summary: 'a GPU kernel ended with $1',
    ...GPU_FAULT,
  },
  {
    kind: 'missing-library',
    pattern: /error while loading shared libraries: (?:\S{0,500}\/)?([^\s:/]{1,100})/,
    summary: 'the library $1 could not be loaded',
    advice: LIBRARY_ADVICE,
    conclusive: true,
  },
  {
    kind: 'missing-library',
    pattern: /symbol lookup error: |: version `[^'\n]{1,100}' not found \(required by/,
    summary: 'a library is of the wrong version',
    advice: LIBRARY_ADVICE,
    conclusive: true,
  },
  {
    kind: 'no-device',
    pattern:
      /hipErrorNoDevice|no ROCm-capable device|ROCk module is NOT loaded|Unable to open \/dev\/kfd|Tensile host: No devices found/,
    summary: 'no GPU was visible',
    advice: 'run doctor, which checks the driver, the permissions and the *_VISIBLE_DEVICES variables',
  },
  {
    ...NO_KERNEL_IMAGE,
    pattern: /rocBLAS error: Cannot read |Could not initialize Tensile host/,
    conclusive: true,
  },
  {
    ...NO_KERNEL_IMAGE,
    pattern:
      /hipErrorNoBinaryForGpu|no kernel image is available|invalid device function|hipErrorInvalidDeviceFunction|device kernel image is invalid|Unable to find code object for all|Cannot find CO in the bundle/,
  },
  {
    ...MEMORY_FAULT,
    pattern: hipError(700, 'an illegal memory access was encountered|hipErrorIllegalAddress'),
  },
  {
    kind: 'gpu-kernel-error',
    pattern: hipError(719, 'unspecified launch failure|hipErrorLaunchFailure'),
    summary: 'a GPU kernel failed',
  },
  { ...GPU_MEMORY, pattern: /hipErrorOutOfMemory|HIP out of memory/ },
  {
    kind: 'out-of-memory',
    pattern: /std::bad_alloc|Cannot allocate memory|MemoryError(?::|$)/m,
    summary: 'the host ran out of memory',
    advice: MORE_MEMORY,
  },
  // These are HIP's words, but any program may use them.
  { ...GPU_MEMORY, pattern: /out of memory/, summary: 'it ran out of memory' },
  KILLED,
  {
    kind: 'sanitizer',
    pattern: /: runtime error: (?<=([\w.+-]{1,100}):(\d{1,9}):\d{1,9}: runtime error: )/,
    summary: 'undefined behaviour at $1:$2',
    conclusive: true,
  },
  {
    kind: 'heap-corruption',
    pattern:
      /^(?:(?:free|malloc|realloc|munmap_chunk)\(\): (?:invalid|corrupted|double free|unaligned)|double free or corruption|corrupted (?:size vs|double-linked))/m,
    summary: 'the C library found its heap damaged',
    conclusive: true,
  },
  // Programs try to open optional libraries, and say so.
  {
    kind: 'missing-library',
    pattern:
      /: cannot open shared object(?<=(?:rror|RROR).{0,500}[ /]([\w.+-]{1,100}): cannot open shared object)/,
    summary: 'the library $1 could not be loaded',
    advice: LIBRARY_ADVICE,
  },
  {
    kind: 'python-exception',
    pattern: /ModuleNotFoundError: No module named '([\w.]{1,100})'/,
    summary: 'the Python module $1 is missing',
    advice: 'install it, or pass --python an interpreter that has it',
  },
  {
    kind: 'cpp-exception',
    pattern: /terminate called after throwing an instance of '(.{1,200})'(?:\n +what\(\): .{0,300})?/,
    summary: 'an uncaught $1',
    conclusive: true,
  },
  {
    kind: 'cpp-exception',
    pattern: /C\+\+ exception (?:with description|thrown in)|due to unexpected exception/,
    summary: 'a case threw a C++ exception',
  },
  // Catch2 reports a signal as a failed assertion, and behind a script nothing else shows the signal.
  {
    kind: 'signal',
    pattern: /due to a fatal error condition:\s{1,20}(SIG[A-Z]{2,6})/,
    summary: 'killed by $1',
  },
  // The harness of several libraries catches a signal, fails the case and goes on.
  { kind: 'signal', pattern: /Received ([A-Z][a-z ]{2,30}) signal/, summary: 'it caught a signal ($1)' },
  { ...ASSERTION, pattern: /: (?:Failure$|FAILED:|AssertionError$)(?<=([\w.+-]{1,100}):(\d{1,9}): \w+:?)/m },
  {
    ...ASSERTION,
    pattern:
      /\nAssertionError(?<=([\w.+-]{1,100})", line (\d{1,9}), in .{1,200}(?:\n {4}.{0,500}){0,5}\n\w+)/,
  },
  {
    kind: 'python-exception',
    pattern: /E(?:rror|xception)(?=: |$)(?<=^(?:E {1,20})?(?:[a-z_]\w{0,50}\.){0,9}([A-Z]\w{6,60}))/m,
    summary: 'a Python exception ($1)',
    // Those before it were handled, or led to it.
    last: true,
  },
  // Other exceptions, such as TimeoutExpired, are known by the frame above them or by pytest's margin.
  {
    kind: 'python-exception',
    pattern:
      /(?:", line \d{1,9}, in .{1,200}(?:\n {4}.{0,500}){0,5}\n|\nE {3,20}(?=[a-z_]))(?:[a-z_]\w{0,50}\.){0,9}([A-Z]\w{1,60})(?=: |$)/m,
    summary: 'a Python exception ($1)',
    last: true,
  },
  // Scripts also try programs that they can do without, so this comes last and must end the output.
  {
    kind: 'missing-program',
    pattern:
      /not found\n?$(?<=: (?:line )?\d{1,9}: (?:\S{0,500}\/)?([^\s:/]{1,100}): (?:command )?not found\n?)/,
    summary: 'the program $1 was not found',
    advice: 'install it, or put it on the PATH',
  },
];

/** For a case's message, which starts with its place when no other rule knows more. */
export const PLACE_IN_MESSAGE: Rule = {
  ...ASSERTION,
  pattern: /^(?:[^\n:]{0,1000}\/)?([^\n:/]{1,100}):(\d+): /,
};
