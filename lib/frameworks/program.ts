// What the rest of rocm-ctest knows about a test framework: how to list, select and watch the cases of one test.
import type { Environment } from '../base/inputs.js';
import type { CaseId, CaseResult, CaseSelection, Cases } from '../model/cases.js';
import type { Supervisor } from '../process/supervisor.js';

/** The program behind one test. Every test has one; that of an unknown framework can do nothing but count. */
export interface Program {
  /** For messages, such as `GoogleTest`. Undefined if the framework is unknown. */
  framework?: string;
  /** It takes a selection of kind `names`, and `list` works. */
  takesNames: boolean;
  /** It takes a selection of kind `slice`, also one that holds a single position. A disturbed slice can end that. */
  takesSlices: boolean;
  /** The profile lets shards and lanes divide its cases by name. */
  splitsByName?: boolean;
  /** After a crash, the remaining cases can run in a new process, and failed cases can be retried alone. */
  resumes: boolean;
  /** By `WILL_FAIL` or the profile, its failed cases are no failures. Only ctest's word on the whole counts. */
  failsOnPurpose?: boolean;
  /** Its watch holds a descriptor from the start of its batch, so one batch can take only so many. */
  holdsDescriptor: boolean;
  /** Its cases depend on the seed. */
  seeded: boolean;
  /** Cases with the same key share set-up, and are best run by one process. Absent if none do. */
  setupKey?: (name: string) => string;
  /** How many of these names, from the first, one process can be given. Absent if there is no limit. */
  namesThatFit?: (names: readonly string[]) => number;
  /** After a listing: it can be given all these names, although they do not fit. */
  canAbbreviate?: (names: readonly string[]) => boolean;
  /** What it prints after any failure, and so says nothing new. */
  failureLine?: string;
  /** By its profile, the framework's failure code means that cases failed and nothing else did. */
  trustsExitCode?: boolean;
  /** A driver stands before it. Names go to the program itself, which takes a further start to find. */
  hasDriver?: boolean;
  /** It takes names only because a script passes them on, which may start further programs. */
  isScript?: boolean;
  /** Finds the program behind the driver, as `select` needs for `bare`. Throws a `SetupError` if there is none. */
  findProgram?: (context: LaunchContext) => Promise<void>;
  /** The cases that the test's own command would run, in order. Throws a `SetupError` with the program's words. */
  list(context: LaunchContext, seconds: number): Promise<string[]>;
  /** The test's command, and its further variables, that run the selection with nothing watching. */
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
  /** No driver may stand before the program, as under a debugger. */
  bare?: boolean;
  /** Its share of the machine's cores, where other lanes run beside it. */
  cores?: number;
}

export interface Launch {
  /** Replaces the test's command. Undefined if the command stays as it is. */
  command?: readonly string[];
  workingDirectory?: string;
  /** They win over the test's own. Undefined means unset. */
  variables: Environment;
}

/** Hears of the test's own cases as they happen, and not of those of a child process that a case starts. */
export interface CaseListener {
  started: (id: CaseId) => void;
  /** Not called for a case that the process died in. */
  finished: (result: CaseResult) => void;
  /** The case has ended, but whether it failed or was skipped shows later. `words` are its own, if that can take long. */
  ended?: (id: CaseId, words?: string) => void;
  /** A set-up or tear-down may begin now, or the last of them has ended. */
  outsideCases?: (isBusy: boolean) => void;
}

export interface Watch extends Launch {
  /** Call it when the test starts. A framework that reports no starts takes its first case to begin then. */
  begin?(): void;
  /** Takes the test's output. The bytes are valid only during the call. */
  feed(bytes: Buffer): void;
  /** How many cases the framework has said so far that it will run. */
  announced?(): number | undefined;
  /** Sends SIGKILL to the process that runs the cases, at once. False if that process is not known. */
  kill(): boolean;
  /** Call it once for every watch, also if the test never started. It first tells the listener all that is left. */
  end(): Promise<FrameworkReport>;
}

/** What the framework reported of one execution. */
export interface FrameworkReport {
  /** The framework that was seen at work, which a test of no declared framework may have too. */
  framework?: string;
  /** The listener has heard of every case that ran, except perhaps the passes of a process that died. */
  observed: boolean;
  /** Why not, where the framework is known. */
  whyUnobserved?: string;
  /** Of the cases that came to their end. Undefined if no framework was seen. */
  cases?: Cases;
  /** How many cases the program said that it would run. */
  announced?: number;
  /** How far the framework got. Undefined if there was no sign of it, and the test owes none. */
  progress?: 'before-first-case' | 'in-case' | 'between-cases' | 'after-last-case' | 'complete';
  /** The case that was running, with what it had reported so far. `timedOut`: the framework's own limit ended it. */
  running?: CaseId & { message?: string; timedOut?: boolean };
  /** The suite whose set-up or tear-down was running. */
  suite?: { name: string; inSetUp: boolean };
  /** A driver started the program, although that can take names. */
  throughDriver?: boolean;
  /** Its end does not vouch for its passes: a worker died before its tear-down, or a hook set the exit code. */
  doubtfulEnd?: boolean;
  /** A failure that belongs to no case, as in a suite's set-up or in collecting the cases. */
  failureOutsideCases?: string;
  /** How many cases had started before that failure, where that is known. */
  casesBeforeFailure?: number;
  /** The suite whose set-up or tear-down that was. */
  failedSuite?: string;
  /** Why it skipped all its cases without starting any, as a global set-up can. They count as skipped. */
  skippedWhole?: string;
  /** The words of skips that kept cases from being collected at all. */
  skipsOutsideCases?: readonly string[];
  /** The cases came from several processes or rounds, as behind some drivers, so the rest cannot be worked out. */
  severalRuns?: boolean;
  /** A process of the test's own, other than the last, never reached its end. A case's children do not count. */
  leftRunOpen?: boolean;
  /** It was given a slice and ran whole. */
  ignoredSlice?: boolean;
  /** It was given names, and ran other cases too. */
  ignoredNames?: boolean;
  /**
   * Being watched or sliced changed what it did, so its results say nothing. Run its cases again, by name or whole if
   * `Program.takesSlices` has become false. The program avoids the same disturbance from then on.
   */
  disturbed?: boolean;
  /** For the report, to follow the test's name: what became of a file that it asks for. Processes may give the same. */
  notice?: string;
  /** The exit codes besides 1 by which the framework says that just these cases failed. */
  failureCodes?: readonly number[];
  /** The exit code by which the framework says that it skipped everything or had nothing to run. */
  skipCode?: number;
}
