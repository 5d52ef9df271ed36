// Asks a GoogleTest program for its cases.
import { createReadStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { SetupError } from '../../base/errors.js';
import { isFile } from '../../base/files.js';
import { environmentOf } from '../../ctest/testVariables.js';
import { inSlice } from '../../model/tests.js';
import { capture } from '../../process/capture.js';
import { quoteWords } from '../../text/printable.js';
import { type TestCommand, cutShort } from '../framework.js';
import type { LaunchContext } from '../program.js';
import { unsliced } from './launch.js';
import type { GoogleTestSettings } from './settings.js';

const DISABLED = /(^|\/)DISABLED_/;

export async function listCases(
  { test, command: [file = '', ...args] }: TestCommand,
  settings: GoogleTestSettings,
  { env, supervisor }: LaunchContext,
  seconds: number,
): Promise<string[]> {
  // The printed list cannot be told from a banner before it. This flag also spares the test's own report file.
  const report = join(supervisor.makeScratch('cases'), 'cases.json');
  const { runsDisabled, slice } = settings;
  // The report, unlike the printed list, would hold only the test's slice.
  const { flags, variables } = unsliced(settings);
  const command = {
    file,
    args: [...args, ...flags, '--gtest_list_tests', `--gtest_output=json:${report}`],
    env: { ...environmentOf(test, env), ...variables },
    cwd: test.workingDirectory,
  };
  const { failure, complaint, stdout } = await capture(supervisor, command, {
    seconds,
    keepsOnlyEnd: true,
  });
  const refusal = `cannot list the cases of ${test.name}: it`;
  if (failure !== undefined) {
    const remedy = failure.startsWith('did not finish') ? '\nIf it needs longer, raise --list-timeout.' : '';
    throw new SetupError(`${refusal} ${complaint}${remedy}`);
  }
  if (!isFile(report))
    throw new SetupError(`${refusal} did not answer --gtest_list_tests:\n${quoteWords(stdout)}`);

  const names: string[] = [];
  let suite = '';
  let isWhole = false;
  // With each case's parameters the report can be too large to parse whole. Suites and cases differ in indentation.
  for await (const line of createInterface({
    input: createReadStream(report, 'latin1'),
    crlfDelay: Infinity,
  })) {
    isWhole = line === '}';
    const [, indent, quoted] = /^( {6}| {10})"name": ("(?:[^"\\]|\\.)*"),?$/s.exec(line) ?? [];
    if (quoted === undefined) continue;
    // GoogleTest escapes each byte by itself.
    const name = Buffer.from(JSON.parse(quoted) as string, 'latin1').toString();
    if (indent?.length === 6) suite = name;
    else if (runsDisabled || !(DISABLED.test(suite) || DISABLED.test(name))) names.push(`${suite}.${name}`);
  }
  rmSync(report);
  // GoogleTest does not check its writes, and a script may hide that it was killed.
  if (!isWhole) throw cutShort(test.name);
  return slice ? inSlice(names, slice) : names;
}
