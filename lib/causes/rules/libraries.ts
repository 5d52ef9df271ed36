// What ROCm's libraries print, and the test harness that several of them share.
import { GPU_MEMORY, NO_KERNEL_IMAGE } from './gpu.js';
import type { Rule } from './rule.js';
import { STATUS_BY_NUMBER, statusByName } from './statuses.js';

export const HARNESS_ERRORS: readonly Rule[] = [
  // The harness catches a signal, fails the case and goes on.
  { kind: 'signal', pattern: /Received ([A-Z][a-z ]{2,30}) signal/, summary: 'it caught a signal ($1)' },
  {
    kind: 'timeout',
    pattern: /Aborting tests due to an alarm timeout/,
    summary: "a case ran into the program's own time-out",
    conclusive: true,
  },
  // A library may do without these kernels, so this is not conclusive.
  { ...NO_KERNEL_IMAGE, pattern: /rror: (?:Cannot read|Could not load) .{0,500}TensileLibrary/ },
  { ...GPU_MEMORY, pattern: /hip can't allocate \d|Error allocating \d{1,20} (?:\w{1,20} )?bytes/ },
];

export const LIBRARY_ERRORS: readonly Rule[] = [
  {
    kind: 'missing-file',
    pattern:
      / open (?<=(?:[Cc]annot|[Cc]ould not|[Ff]ailed to|[Uu]nable to) open )(?<!(?:[Ww]arn|WARN|INFO).{0,200})(?:\S{1,20} ){0,3}\S{0,500}\w\.(?!so\b)[a-z]\w{0,9}(?![\w/])|rror: \S{1,500}\.data not found/,
    summary: 'a file that it needs could not be opened',
    advice: "check that the component's test data is installed",
  },
  {
    kind: 'communication',
    pattern: /There are not enough slots available/,
    summary: 'MPI has too few slots for its ranks',
    advice: 'give the job more CPUs, or let MPI oversubscribe them',
  },
  {
    kind: 'communication',
    pattern: /(?:An error occurred in |Fatal error in )(?:P?MPI|internal)_(\w{1,40})/,
    summary: 'MPI_$1 failed',
  },
  {
    kind: 'communication',
    pattern: /attempt to run as root|RTE has lost communication|unable to reach each other for/,
    summary: 'MPI could not start or connect its ranks',
  },
  // Healthy runs print warnings too, about the kernel's settings.
  {
    kind: 'communication',
    pattern:
      /NCCL (?:failure|error|call(?<=fails NCCL call)|WARN .{0,200}(?:[Ff]ail|[Ee]rror|Duplicate GPU))|nccl[A-Z]\w{5,12}Error\b(?<!Get\w{1,20})/,
    summary: 'communication between GPUs failed',
    advice: 'set NCCL_DEBUG=INFO to see the call that failed',
  },
  {
    ...GPU_MEMORY,
    pattern: statusByName('memory_error|ALLOC\\w{0,5}_FAILED|AllocFailed|OUT_?OF_MEMORY'),
    summary: 'a library ran out of memory',
  },
  { kind: 'library-error', pattern: statusByName(), summary: 'a call returned $1' },
  ...STATUS_BY_NUMBER.map((pattern) => ({
    kind: 'library-error',
    pattern,
    summary: 'a call returned $<number> in place of $<success>',
  })),
];
