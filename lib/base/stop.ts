import { ExitCode, ExpectedError } from './errors.js';

type StopReason = 'signal' | 'deadline' | 'max-failures' | 'error';

/** Why work ends early. It is the reason of the `AbortSignal` that every stage watches. */
export class Stop extends ExpectedError {
  constructor(
    readonly reason: StopReason,
    message: string,
    exitCode: number = ExitCode.unproven,
  ) {
    super(message, exitCode);
  }

  /** Adds what was interrupted, such as a build or a load, to the message. */
  addActivity(activity: string): void {
    this.message += ` while ${activity}`;
  }
}

export function getStopReason(signal: AbortSignal): Stop | undefined {
  return signal.reason instanceof Stop ? signal.reason : undefined;
}

/** Waits for the work, or for the signal if that comes first. */
export async function untilStopped(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return;
  let onStop = (): void => undefined;
  const stopped = new Promise<void>((resolve) => {
    onStop = resolve;
    signal.addEventListener('abort', onStop);
  });
  try {
    await Promise.race([work, stopped]);
  } finally {
    signal.removeEventListener('abort', onStop);
  }
}
