// What the preconditions and doctor's checks report.

export type CheckName =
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

export interface SetupProblem {
  severity: 'error' | 'warning';
  check: CheckName;
  /** Untrusted text, of one line or several. */
  cause: string;
  remedy: string;
  /** The names of the tests that it concerns, where those are known. */
  tests?: string[];
}

/** A check that passed. */
interface Fact {
  severity: 'ok';
  check: CheckName;
  text: string;
}

export type Observation = SetupProblem | Fact;

export function errorProblem(check: CheckName, cause: string, remedy: string): SetupProblem {
  return { severity: 'error', check, cause, remedy };
}

export function warningProblem(check: CheckName, cause: string, remedy: string): SetupProblem {
  return { severity: 'warning', check, cause, remedy };
}

export function fact(check: CheckName, text: string): Fact {
  return { severity: 'ok', check, text };
}

export function isProblem(observation: Observation): observation is SetupProblem {
  return observation.severity !== 'ok';
}
