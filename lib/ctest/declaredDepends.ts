// Asks ctest which DEPENDS a payload itself gives its clean-up tests.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../base/errors.js';
import { limits } from '../base/limits.js';
import type { ListedTest } from '../model/listedTest.js';
import { capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';
import { parseJson, toListedTest } from './listing.js';
import { type Target, makeEntryFolder, targetArguments, writeEntryFile } from './scratch.js';

/**
 * In a full listing, a clean-up also DEPENDS on every test that uses its fixture. ctest derives those edges only
 * among the tests that it is asked for, so this lists the clean-ups alone.
 */
export async function listDeclaredDepends<T extends ListedTest>(
  tests: readonly T[],
  target: Target,
  supervisor: Supervisor,
  seconds: number,
): Promise<Map<T, Set<string>>> {
  const cleanUps = tests.filter((test) => test.fixturesCleanup.length > 0 && test.depends.length > 0);
  if (cleanUps.length === 0) return new Map();
  const cwd = makeEntryFolder(supervisor, target.payload);
  writeEntryFile(cwd, target.payload);
  const indexFile = join(cwd, 'tests.txt');
  writeFileSync(indexFile, `0,0,0,${cleanUps.map(({ index }) => index).join(',')}\n`);
  const args = [
    '--show-only=json-v1',
    '-I',
    indexFile,
    '--fixture-exclude-any',
    '.*',
    ...targetArguments(target),
  ];
  const result = await capture(
    supervisor,
    { file: target.ctest.file, args, env: target.env, cwd },
    { seconds, bytes: limits.listingBytes },
  );
  if (result.failure !== undefined)
    throw new SetupError(`cannot load the payload ${target.payload}: ctest ${result.complaint}`);
  const listed = parseJson(result.stdout, target.payload).map((entry) =>
    toListedTest(entry, 0, target.payload),
  );
  return new Map(cleanUps.map((test, position) => [test, new Set(listed[position]?.depends)]));
}
