// What the rest of rocm-ctest knows about a test framework: how to list, select and watch the cases of one test.
import type { Environment } from '../base/inputs.js';
import type { CaseId, CaseResult, CaseSelection, CaseCounts } from '../model/cases.js';
import type { Supervisor } from '../process/supervisor.js';

/** The program behind one test. If the framework is unknown, it can only count cases. */
export interface Program {
  /** For messages, such as `GoogleTest`. Undefined if the framework is unknown. */
  framework?: string;
  /** The program accepts a selection of kind `names`, and `list` works. */
  takesNames: boolean;
  /** The program accepts a `slice` selection, even of one position. Turns false once slicing has `disturbed` it. */
  takesSlices: boolean;
  /** The profile lets shards and lanes divide its cases by name. */
  splitsByName?: boolean;
  /** After a crash, the remaining cases can run in a new process, and failed cases can be retried alone. */
  resumes: boolean;
  /** `WILL_FAIL` or the profile says that failed cases are expected. Only ctest's status for the whole test counts. */
  failsOnPurpose?: boolean;
  /** A watch holds a file descriptor from the start of its batch, which limits the batch size. */
  holdsDescriptor: boolean;
  /** Which cases exist depends on the seed. */
  seeded: boolean;
  /** Cases with the same key share set-up, and are best run by one process. Absent if none do. */
  setupKey?: (name: string) => string;
  /** How many of these names, from the first, one process can be given. Absent if there is no limit. */
  namesThatFit?: (names: readonly string[]) => number;
  /** After a listing: a shorter filter can select these names, although they exceed `namesThatFit`. */
  canAbbreviate?: (names: readonly string[]) => boolean;
  /** A line that the driver prints after any failure. It is ignored when the ends of logs are compared. */
  failureLine?: string;
  /** The profile promises that the framework's failure exit code means failed cases and nothing else. */
  trustsExitCode?: boolean;
  /** A driver starts the program. Selecting by name bypasses the driver, and may need a dry run to find the program. */
  hasDriver?: boolean;
  /** The command is a script that passes flags on to the program, and may start other programs too. */
  isScript?: boolean;
  /** Finds the program behind the driver, as `select` needs for `bare`. Throws a `SetupError` if there is none. */
  findProgram?: (context: LaunchContext) => Promise<void>;
  /** The cases that the test's command would run, in order. Throws a `SetupError` that quotes the program. */
  list(context: LaunchContext, seconds: number): Promise<string[]>;
  /** The command and extra variables that run the selection without a watch. */
  select(selection: CaseSelection | undefined, context: LaunchContext): Launch;
  /** Prepares one execution. It is called for every test of a batch before ctest starts, so it has to be cheap. */
  watch(selection: CaseSelection | undefined, listener: CaseListener, context: LaunchContext): Promise<Watch>;
}

export interface LaunchContext {
  /** The component's environment, with the lane's changes. */
  env: Environment;
  supervisor: Supervisor;
  /** The execution runs a portion, so it must not replace a report file that the test's first process wrote. */
  followUp?: boolean;
  /** Start the program without its driver, as a debugger needs. */
  bare?: boolean;
  /** How many CPU cores the lane may use. Undefined if there is only one lane. */
  cores?: number;
}

export interface Launch {
  /** Replaces the test's command. Undefined if the command stays as it is. */
  command?: readonly string[];
  workingDirectory?: string;
  /** These override the test's own variables. An undefined value unsets one. */
  variables: Environment;
}

/** Gets live events for the test's own cases, but not for the cases of a child process that a case starts. */
export interface CaseListener {
  started: (id: CaseId) => void;
  /** Not called for a case that the process died in. */
  finished: (result: CaseResult) => void;
  /** The case has ended, but its status is not known yet. `words` is its message, if it may be a skip. */
  ended?: (id: CaseId, words?: string) => void;
  /** Called with true when a set-up or tear-down may be starting, and with false when the last one has ended. */
  outsideCases?: (isBusy: boolean) => void;
}

export interface Watch extends Launch {
  /** Call it when the test starts. If the framework reports no case starts, its first case is timed from here. */
  begin?(): void;
  /** Takes the test's output. The bytes are valid only during the call. */
  feed(bytes: Buffer): void;
  /** How many cases the framework has said so far that it will run. */
  announced?(): number | undefined;
  /** Sends SIGKILL to the process that runs the cases, at once. False if that process is not known. */
  kill(): boolean;
  /** Call it once for every watch, even if the test never started. It first flushes pending results to the listener. */
  end(): Promise<FrameworkReport>;
}

/** What the framework reported of one execution. */
export interface FrameworkReport {
  /** The framework that was seen running. It can be set even if the test's framework was unknown. */
  framework?: string;
  /** The listener got every case that ran, except perhaps the passes of a process that died. */
  observed: boolean;
  /** Why `observed` is false, if the framework is known. */
  whyUnobserved?: string;
  /** Counts of the cases that finished. Undefined if no framework was seen. */
  cases?: CaseCounts;
  /** How many cases the program said that it would run. */
  announced?: number;
  /** How far the framework got. Undefined if there was no sign of it and none was expected. */
  progress?: 'before-first-case' | 'in-case' | 'between-cases' | 'after-last-case' | 'complete';
  /** The case that was running, with its messages so far. `timedOut`: the framework's own time-out ended it. */
  running?: CaseId & { message?: string; timedOut?: boolean };
  /** The suite whose set-up or tear-down was running. */
  suite?: { name: string; inSetUp: boolean };
  /** The execution went through the driver, although the program behind it can be started directly with names. */
  throughDriver?: boolean;
  /** The exit code does not confirm the passes: an xdist worker died before its tear-down, or a hook set the code. */
  doubtfulEnd?: boolean;
  /** A failure that belongs to no case, as in a suite's set-up or in collecting the cases. */
  failureOutsideCases?: string;
  /** How many cases had started before that failure, where that is known. */
  casesBeforeFailure?: number;
  /** The suite in whose set-up or tear-down that failure happened. */
  failedSuite?: string;
  /** Why all cases were skipped before any started, as by a global set-up. They count as skipped. */
  skippedWhole?: string;
  /** The reasons of skips that kept cases from being collected, such as a pytest file that skips itself. */
  skipsOutsideCases?: readonly string[];
  /** The cases came from several processes or iterations, so the remaining cases cannot be worked out. */
  severalRuns?: boolean;
  /** A process of the test's own, other than the last, never reached its end. A case's children do not count. */
  earlierProcessUnfinished?: boolean;
  /** The program was given a slice but ran all its cases. */
  ignoredSlice?: boolean;
  /** The program was given names but ran other cases too. */
  ignoredNames?: boolean;
  /**
   * Watching or slicing changed the program's behaviour, so the results do not count. Run the cases again: by name, or
   * whole if `Program.takesSlices` has become false. Later watches avoid the same disturbance.
   */
  disturbed?: boolean;
  /** What became of the test's own report file. Reports print it after the test's name. Executions may repeat it. */
  notice?: string;
  /** The exit codes, besides 1, that mean that the reported cases failed and nothing else did. */
  failureCodes?: readonly number[];
  /** The exit code by which the framework says that it skipped everything or had nothing to run. */
  skipCode?: number;
}
