// Changes a GoogleTest program's command and variables so that it runs some of its cases.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoize } from '../../base/collections.js';
import { SetupError } from '../../base/errors.js';
import type { Environment } from '../../base/inputs.js';
import type { Slice } from '../../model/tests.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { TestCommand } from '../framework.js';
import { sliceVariables } from './counts.js';
import { LONGEST_FILTER_BYTES } from './filter.js';
import type { GoogleTestSettings } from './settings.js';

export interface Overrides {
  /** To append to the command, where they override the test's own flags. */
  flags: string[];
  variables: Environment;
}

export function unsliced({ slicesBy }: GoogleTestSettings): Overrides {
  return {
    // Only GoogleTest 1.18 has these flags. The test uses them itself, so its program knows them.
    flags: slicesBy === 'flag' ? ['--gtest_total_shards=-1', '--gtest_shard_index=-1'] : [],
    variables: slicesBy ? { GTEST_SHARD_INDEX: undefined, GTEST_TOTAL_SHARDS: undefined } : {},
  };
}

export function forSlice(slice: Slice, { refusesEmptyBy }: GoogleTestSettings): Overrides {
  // The first slice is empty only if the whole selection is, so it keeps that check.
  const lifted = slice.index > 0 ? refusesEmptyBy : undefined;
  return {
    flags: lifted === 'flag' ? ['--gtest_fail_if_no_test_selected=0'] : [],
    variables: { ...sliceVariables(slice), ...(lifted && { GTEST_FAIL_IF_NO_TEST_SELECTED: '0' }) },
  };
}

/** The filter is passed as a flag, because the children of a case would inherit a variable. */
export function filterFlag(filter: string, { rule, test }: TestCommand, supervisor: Supervisor): string {
  const flag = `--gtest_filter=${filter}`;
  if (Buffer.byteLength(flag) <= LONGEST_FILTER_BYTES) return flag;
  if (rule?.flagFile === false)
    throw new SetupError(
      `${test.name} takes no flag file, and the names of its cases do not fit into one argument`,
    );
  const file = scratchFile(supervisor);
  writeFileSync(file, `${flag}\n`);
  return `--gtest_flagfile=${file}`;
}

const getScratchFolder = memoize((supervisor: Supervisor) => supervisor.makeScratch('googletest'));
let files = 0;

/** A path that nothing uses yet. One folder serves all, since there may be one for each of thousands of tests. */
export function scratchFile(supervisor: Supervisor): string {
  return join(getScratchFolder(supervisor), String(++files));
}
