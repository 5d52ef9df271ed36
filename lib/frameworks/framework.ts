// What a framework supplies, so that index.ts can choose it for a test.
import { SetupError } from '../base/errors.js';
import type { Environment } from '../base/inputs.js';
import type { FrameworkKey, FrameworkRule } from '../discover/profile/caseKeys.js';
import type { Test } from '../model/tests.js';
import type { Program, FrameworkReport } from './program.js';

export interface Framework {
  /** Its name in a profile. */
  key: FrameworkKey;
  /** A compiled program is built with it if its constants or imported symbols hold one of these. */
  binaryMarks?: readonly string[];
  /** Asked of each test that no profile speaks for, so it has to be cheap. Defaults to a look at `builtWith`. */
  recognises?(subject: TestCommand): boolean;
  program(subject: TestCommand): Program;
  /** Reads its closing counts from the output of a test whose framework is unknown. */
  readSummary(): SummaryReader;
}

/** A test, as a framework needs to see it. */
export interface TestCommand {
  test: Test;
  /** The test's command with the seed's arguments. The same array as `test.command` if there are none. */
  command: readonly string[];
  /** The end of `command`: the program and its arguments, behind wrappers such as env and timeout. */
  words: readonly string[];
  /** The path of `words[0]`. Undefined if it is not on PATH. */
  file?: string;
  /** What those wrappers set. No variable of ours can override it. Undefined means unset. */
  assigned: Environment;
  /** The component's environment, without the test's own variables. */
  env: Environment;
  /** The run's. */
  seed: number;
  /** The limit for a start that runs no case. */
  listSeconds: number;
  /** What the profile says. Undefined if the framework was recognised. */
  rule?: FrameworkRule;
  /** The profile has `split: slices`. */
  sliced: boolean;
  /** The profile's `outputs` has files that it must write, so they must stay where they are. */
  owesFiles: boolean;
  /** The framework whose marks the program's file holds, or another. A file is read once for all its tests. */
  builtWith(file?: string): FrameworkKey | undefined;
}

export interface SummaryReader {
  /** The bytes are valid only during the call. */
  feed(bytes: Buffer): void;
  /** Undefined if the output held no sign of the framework. */
  end(): Omit<FrameworkReport, 'observed'> | undefined;
}

/** Part of a listing would pass for the whole, and the other cases would never run. */
export function cutShort(subject: string): SetupError {
  return new SetupError(
    `cannot list the cases of ${subject}: the listing was cut short. Is the disk of TMPDIR full?`,
  );
}
