// What the preconditions and doctor's checks report.

export type Check =
  | 'prefix'
  | 'ctest'
  | 'gpu'
  | 'runtime'
  | 'environment'
  | 'payload'
  | 'selection'
  | 'subdirs'
  | 'command'
  | 'working-directory'
  | 'build-path'
  | 'read-only'
  | 'library'
  | 'python'
  | 'requirements'
  | 'mpi'
  | 'pass-pattern'
  | 'depends';

export interface Finding {
  severity: 'error' | 'warning';
  check: Check;
  /** Untrusted text, of one line or several. */
  cause: string;
  remedy: string;
  /** The names of the tests that it concerns, where those are known. */
  tests?: string[];
}

/** Something that was looked at and is in order. */
export interface Fact {
  severity: 'ok';
  check: Check;
  text: string;
}

export type Observation = Finding | Fact;

export function errorFinding(check: Check, cause: string, remedy: string): Finding {
  return { severity: 'error', check, cause, remedy };
}

export function warningFinding(check: Check, cause: string, remedy: string): Finding {
  return { severity: 'warning', check, cause, remedy };
}

export function fact(check: Check, text: string): Fact {
  return { severity: 'ok', check, text };
}

export function isFinding(observation: Observation): observation is Finding {
  return observation.severity !== 'ok';
}
