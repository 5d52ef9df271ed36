import { UsageError } from '../../base/errors.js';
import type { Sourced } from '../../base/inputs.js';
import { limits } from '../../base/limits.js';
import { investigate } from '../../diagnose/isolate/investigate.js';
import {
  investigationExitCode,
  investigationBlocks,
  investigationJson,
} from '../../diagnose/isolate/report.js';
import { type StackName, formStack } from '../../diagnose/isolate/stack.js';
import { findPrefix } from '../../discover/prefix.js';
import { ALL_TIERS } from '../../plan/tiers.js';
import type { Suite } from '../../suite/suite.js';
import { FORMATS, renderBlocks } from '../../text/document.js';
import { printableJson } from '../../text/printable.js';
import type { Invocation } from '../invocation.js';
import { loadRequested, readRequest } from '../request.js';

export async function execute(invocation: Invocation): Promise<number> {
  const { flags, terminal, supervisor } = invocation;
  const format = flags.format(FORMATS);
  const options = {
    repeat: flags.whole('repeat', 1, limits.retries) ?? 1,
    timeoutSeconds: flags.duration('timeout'),
  };
  const request = readRequest(invocation);
  if (request.filters.names.size > 1 || (request.filters.names.size === 0 && !request.settings.cases))
    throw new UsageError('--test: give the exact name of one test. "rocm-ctest list" shows the names.');
  const prefixes = readPrefixes(invocation);
  // The test is named outright, so a TEST_TYPE that is left over in the shell must not hide it.
  const tier = flags.sourced('test-type') ?? { value: ALL_TIERS, source: 'the default' };
  const load = (side: StackName, seed: number | undefined): Promise<Suite> =>
    loadRequested(invocation, {
      ...request,
      settings: { ...request.settings, seed },
      prefix: prefixes[side],
      tier,
    });

  // Both prefixes must draw the same cases, so both use the bad prefix's seed, with which the failure was seen.
  const bad = await load('bad', request.settings.seed);
  const good = await load('good', bad.seed);
  const stacks = {
    good: await formStack('good', good, supervisor),
    bad: await formStack('bad', bad, supervisor),
  };
  const investigation = await investigate(stacks, options, invocation);
  terminal.print(
    format === 'json'
      ? printableJson(investigationJson(investigation))
      : renderBlocks(investigationBlocks(investigation), format),
  );
  return investigationExitCode(investigation);
}

function readPrefixes({ flags, env, log }: Invocation): Record<StackName, Sourced<string>> {
  const [good, bad] = [flags.sourced('good'), flags.sourced('bad')];
  if (!good) throw new UsageError('--good is missing. Give it the prefix on which the test passes.');
  if (!bad) throw new UsageError('--bad is missing. Give it the prefix on which the test fails.');
  const real = findPrefix({ prefix: good }, env, log);
  if (real === findPrefix({ prefix: bad }, env, log))
    throw new UsageError(`--good and --bad are both ${real ?? good.value}. Name two different installs.`);
  return { good, bad };
}
