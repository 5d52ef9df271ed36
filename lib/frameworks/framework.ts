// What a framework supplies, so that index.ts can choose it for a test.
import { SetupError } from '../base/errors.js';
import type { Environment } from '../base/inputs.js';
import type { FrameworkKey, FrameworkRule } from '../discover/profile/caseKeys.js';
import type { Test } from '../model/tests.js';
import type { Program, FrameworkReport } from './program.js';

export interface Framework {
  /** Its name in a profile. */
  key: FrameworkKey;
  /** Strings that identify the framework among an ELF file's constants or imported symbols. */
  binaryMarks?: readonly string[];
  /** Called for each test that no profile rule covers, so it must be cheap. The default checks `builtWith`. */
  recognises?(subject: TestCommand): boolean;
  program(subject: TestCommand): Program;
  /** Reads this framework's closing counts from the output of a test whose framework is unknown. */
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
  /** The run's seed. */
  seed: number;
  /** The time-out for a listing or a dry run. */
  listSeconds: number;
  /** The profile's `framework` rule for this test, if any. */
  rule?: FrameworkRule;
  /** The profile has `split: slices`. */
  sliced: boolean;
  /** The profile's `outputs` names files that the test must write, so its report file must keep its name. */
  owesFiles: boolean;
  /** The framework whose `binaryMarks` are in `file`, by default the test's program. Cached by path. */
  builtWith(file?: string): FrameworkKey | undefined;
}

export interface SummaryReader {
  /** The bytes are valid only during the call. */
  feed(bytes: Buffer): void;
  /** Undefined if the output held no sign of the framework. */
  end(): Omit<FrameworkReport, 'observed'> | undefined;
}

/** A truncated listing is an error, because the missing cases would silently never run. */
export function cutShort(subject: string): SetupError {
  return new SetupError(
    `cannot list the cases of ${subject}: the listing was cut short. Is the disk of TMPDIR full?`,
  );
}
