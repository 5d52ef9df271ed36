export const ExitCode = { passed: 0, failed: 1, usage: 2, setup: 3, unproven: 4, bug: 70 } as const;

export function toVerdict(exitCode: number): 'passed' | 'failed' | 'unproven' {
  return exitCode === ExitCode.passed ? 'passed' : exitCode === ExitCode.failed ? 'failed' : 'unproven';
}

/** A problem that the user can fix. Only its message is shown, with no stack trace. */
export class ExpectedError extends Error {
  constructor(
    message: string,
    readonly exitCode: number,
  ) {
    super(message);
  }
}

/** A bad flag, variable, profile or input file. */
export class UsageError extends ExpectedError {
  constructor(message: string) {
    super(message, ExitCode.usage);
  }
}

/** The machine or the prefix is not fit to run the tests. */
export class SetupError extends ExpectedError {
  constructor(message: string) {
    super(message, ExitCode.setup);
  }
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** The cause in words: "permission denied" for "EACCES: permission denied, open '/x'". */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return /^E[A-Z]+: ([^,]+)/.exec(error.message)?.[1] ?? error.message;
}

/** Returns undefined if `work` throws, whatever the error. */
export function unlessThrown<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Resolves to undefined if `work` rejects with a `SetupError`. Other errors pass through. */
export async function unlessSetupError<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof SetupError) return undefined;
    throw error;
  }
}
