// Runs a callback in place of one test, between its fixtures. ctest runs the fixtures around a placeholder that waits
// for the callback, so they are ordered and judged as in a run. The test's environment is read from the placeholder.
import { SetupError } from '../../base/errors.js';
import type { Environment } from '../../base/inputs.js';
import { limits } from '../../base/limits.js';
import { type BatchEvent, type BatchTest, runBatch } from '../../ctest/batch.js';
import { generateResourceSpec } from '../../ctest/resourceSpec.js';
import { describeProcess } from '../../linux/sockets.js';
import { isFailure } from '../../model/status.js';
import type { Test } from '../../model/tests.js';
import type { Context } from '../../process/context.js';
import { describeExit } from '../../process/supervisor.js';
import { timeoutsFor } from '../../run/timeouts.js';
import type { LoadedComponent } from '../../suite/suite.js';
import { quoteOutput } from '../../text/printable.js';

interface ForegroundTest {
  test: Test;
  component: LoadedComponent;
  variables: Environment;
  /** The time-out for the test that generates the payload's resource spec. */
  generatorSeconds: number;
}

const PLACEHOLDER = ['/bin/sh', '-c', 'echo "placeholder $$ waits"; kill -STOP $$'];
const PLACEHOLDER_LINE = /placeholder (\d+) waits/;
const KEPT_OUTPUT_LENGTH = 8000;

export async function runBetweenFixtures<T>(
  { test, component, variables, generatorSeconds }: ForegroundTest,
  { supervisor, log }: Context,
  work: (env: Environment) => Promise<T>,
): Promise<T> {
  const getTimeout = timeoutsFor(component, undefined);
  const tests = [...component.relations.withFixtures([test])].map((member): BatchTest =>
    member === test
      ? { test, command: PLACEHOLDER, variables, timeoutSeconds: limits.int32, strictTimeout: true }
      : { test: member, timeoutSeconds: getTimeout(member).seconds },
  );
  const target = { ...component.target, env: component.env };
  const outputs = new Map<unknown, string>();
  let workResult: Promise<T> | undefined;
  let notRunReason: string | undefined;

  const listen = async (event: BatchEvent): Promise<void> => {
    if (event.kind === 'output') {
      const output = ((outputs.get(event.test) ?? '') + event.bytes.toString()).slice(-KEPT_OUTPUT_LENGTH);
      outputs.set(event.test, output);
      const pid = Number(event.test === test && !workResult ? PLACEHOLDER_LINE.exec(output)?.[1] : undefined);
      if (!pid) return;
      workResult = work(describeProcess(pid)?.env ?? {});
      // The clean-ups run also if the work fails.
      await Promise.allSettled([workResult]);
      process.kill(pid, 'SIGKILL');
    } else if (event.kind === 'result' && event.test === test) notRunReason = event.detail;
    else if (event.kind === 'start' && event.test !== test)
      log.info(`running the fixture ${event.test.name}`);
    else if (event.kind === 'result' && isFailure(event.status)) {
      const words = outputs.get(event.test)?.trim();
      log.warn(`the fixture ${event.test.name} failed${words ? `:\n${quoteOutput(words)}` : ''}`);
    }
  };
  const resourceSpecFile = await generateResourceSpec(target, supervisor, generatorSeconds);
  const end = await runBatch({ ...target, tests, resourceSpecFile }, supervisor, listen);
  supervisor.signal.throwIfAborted();
  if (workResult) return workResult;
  const why =
    notRunReason ?? `ctest ${describeExit(end)}${end.errorOutput && `:\n${quoteOutput(end.errorOutput)}`}`;
  throw new SetupError(`${test.name} did not run: ${why}`);
}
