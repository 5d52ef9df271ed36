// The order of the rules. The first that matches counts, so causes come before their consequences.
import { FAILURES } from './failures.js';
import { GPU_FAULTS, HIP_ERRORS } from './gpu.js';
import { HOST_ERRORS, LOADER_ERRORS } from './host.js';
import { HARNESS_ERRORS, LIBRARY_ERRORS } from './libraries.js';
import type { Rule } from './rule.js';

/** The rules, grouped by topic. `first` and `fallbacks` are a profile's rules. */
export function rulesInOrder(
  first: readonly Rule[] = [],
  fallbacks: readonly Rule[] = [],
): (readonly Rule[])[] {
  return [
    first,
    GPU_FAULTS,
    LOADER_ERRORS,
    HIP_ERRORS,
    HOST_ERRORS,
    HARNESS_ERRORS,
    fallbacks,
    LIBRARY_ERRORS,
    FAILURES,
  ];
}
