import { readDartTimeout } from '../ctest/target.js';
import type { Test } from '../model/tests.js';
import type { LoadedComponent } from '../suite/suite.js';

const DEFAULT_SECONDS = 2 * 3600;

export interface Timeout {
  seconds: number;
  source: string;
  /** It comes from `--timeout`, so no property of the payload may extend it. */
  strict?: boolean;
}

/** Every test has a time-out: the flag's, else the payload's, else the profile's, else two hours. */
export function timeoutsFor(
  component: LoadedComponent,
  flagSeconds: number | undefined,
): (test: Test) => Timeout {
  const from = (seconds: number | undefined, source: string): Timeout | undefined =>
    seconds === undefined ? undefined : { seconds, source };
  const fallback = from(readDartTimeout(component.target.payload), "the payload's DartConfiguration.tcl") ??
    from(component.rules.timeoutSeconds, `the profile ${component.name}`) ?? {
      seconds: DEFAULT_SECONDS,
      source: 'the default',
    };
  const asked =
    flagSeconds === undefined ? undefined : { seconds: flagSeconds, source: '--timeout', strict: true };
  return (test) => asked ?? from(test.timeout, "the payload's TIMEOUT") ?? fallback;
}
