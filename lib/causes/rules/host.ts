// What goes wrong on the host: loading, memory and the heap.
import { GPU_MEMORY } from './gpu.js';
import type { Rule } from './rule.js';

const MORE_MEMORY = 'give the job more memory, or lower --parallel or --gpus';
const LIBRARY_ADVICE = 'run doctor, which shows where each library comes from';

export const OOM_KILL = {
  kind: 'out-of-memory',
  summary: 'killed for lack of memory',
  advice: MORE_MEMORY,
};

/** What a shell prints when a command gets SIGKILL. */
export const KILLED: Rule = {
  ...OOM_KILL,
  summary: `probably ${OOM_KILL.summary}`,
  pattern: /^Killed$|: line \d+: +\d+ Killed /m,
};

export const LOADER_ERRORS: readonly Rule[] = [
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
    kind: 'sanitizer',
    pattern: /ASan runtime does not come first/,
    summary: "AddressSanitizer's runtime was not loaded first",
    advice: 'put that runtime first in LD_PRELOAD',
    conclusive: true,
  },
];

export const HOST_ERRORS: readonly Rule[] = [
  {
    kind: 'out-of-memory',
    pattern: /std::bad_alloc|Cannot allocate memory|MemoryError(?::|$)/m,
    summary: 'the host ran out of memory',
    advice: MORE_MEMORY,
  },
  // This is HIP's wording, but any program may use it.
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
      /\(\): (?<=\b(?:free|realloc|(?:__)?malloc\w{0,12}|m\w{4,5}_chunk|int_mallinfo|tcache_\w{1,20})\(\): )(?:invalid|unaligned|mismatching|too many chunks|.{0,30}(?:corrupt|double free))|double free or corruption \(|corrupted (?:size vs\. prev_size|double-linked list)|invalid fastbin entry|break adjusted to free malloc|glibc error: malloc|malloc\.c:\d{1,9}: \w{1,30}: Assertion/,
    summary: 'the C library found its heap damaged',
    conclusive: true,
  },
  // Programs also report optional libraries that they could not open, so the line must say "error".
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
];
