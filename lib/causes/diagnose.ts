// Puts a failure down to something.
import type { ProfileData } from '../discover/profile/schema.js';
import type { CaseResult } from '../model/cases.js';
import { type Cause, type Diagnosis, describeCause } from '../model/cause.js';

type Rules = Omit<ProfileData, 'timeout'>;

/** `log` is the path of the test's whole output. */
export function diagnose(cause: Cause, _log: string, _rules: Rules): Diagnosis {
  return { kind: cause.kind, summary: describeCause(cause) };
}

export function diagnoseCase({ message }: CaseResult, _rules: Rules): Diagnosis {
  return { kind: 'failed-case', summary: 'the case failed', line: message?.split('\n')[0] };
}
