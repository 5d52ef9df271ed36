// What a test's own command and variables tell GoogleTest.
import { resolve } from 'node:path';
import { isFile, readIfAny } from '../../base/files.js';
import { buildTestEnvironment, ownVariables } from '../../ctest/testVariables.js';
import type { Slice } from '../../model/tests.js';
import type { TestCommand } from '../framework.js';

/** Where a setting is made. We can override a flag or a variable, but not `text`: a shell string or a wrapper. */
type SettingSource = 'flag' | 'variable' | 'text';

export interface GoogleTestSettings {
  filter: string;
  runsDisabled: boolean;
  isBrief: boolean;
  shuffles: boolean;
  repeats: boolean;
  failsFast: boolean;
  /** The command only lists its cases, or prints its help. */
  runsNoCases: boolean;
  /** Where the test asks for an XML or JSON report. `report` is the value, such as `xml:file`. */
  reportBy?: SettingSource;
  report: string;
  /** The test streams its events to a listener of its own. */
  streams: boolean;
  /** Where the test sets GoogleTest's sharding, if it does. */
  slicesBy?: SettingSource;
  /** Where the test sets --gtest_fail_if_no_test_selected, if it does. */
  refusesEmptyBy?: SettingSource;
  /** The slice that the test gives itself, if that can be read. */
  slice?: Slice;
  /** Whether the test sets this variable itself, in which case we cannot or must not override it. */
  sets(name: string): boolean;
}

/** Versions before 1.12 know the short forms. */
const HELP = /(^|\s)(--(gtest_)?help|-h|[-/]\?)$/;
const FLAG = /^--gtest_(\w+)(?:=(.*))?$/s;

export function readGoogleTestSettings({
  test,
  command,
  words,
  assigned,
  env,
}: TestCommand): GoogleTestSettings {
  const variables = { ...buildTestEnvironment(test, env), ...assigned };
  const flags = new Map(
    words
      .flatMap((word) => expandFlagFile(word, test.workingDirectory))
      .flatMap((word) => {
        const [, name, value = '1'] = FLAG.exec(word) ?? [];
        return name === undefined ? [] : [[name, value] as const];
      }),
  );
  const value = (name: string): string | undefined =>
    flags.get(name) ?? variables[`GTEST_${name.toUpperCase()}`];
  const isOn = (name: string): boolean => !(flags.has(name) ? /^[0fF]/ : /^0$/).test(value(name) ?? '0');
  // Finds text inside a larger argument, such as the script of `sh -c`.
  const mentions = (text: string): boolean => command.some((word) => word.includes(text) && !FLAG.test(word));
  const sets = (name: string): boolean => mentions(`${name}=`) || name in ownVariables(test, env);
  const findSettingSource = (...names: string[]): SettingSource | undefined => {
    const asVariables = names.map((name) => `GTEST_${name.toUpperCase()}`);
    if (names.some((name) => mentions(`--gtest_${name}`))) return 'text';
    if (asVariables.some((name) => mentions(`${name}=`) || name in assigned)) return 'text';
    if (names.some((name) => flags.has(name))) return 'flag';
    return asVariables.some((name) => variables[name] !== undefined) ? 'variable' : undefined;
  };
  const [index, total] = [Number(value('shard_index')), Number(value('total_shards'))];
  return {
    filter: value('filter') ?? variables.TESTBRIDGE_TEST_ONLY ?? '*',
    runsDisabled: isOn('also_run_disabled_tests'),
    isBrief: isOn('brief') || mentions('--gtest_brief'),
    shuffles: isOn('shuffle') || mentions('--gtest_shuffle'),
    repeats: (value('repeat') ?? '1') !== '1',
    failsFast:
      isOn('fail_fast') ||
      variables.TESTBRIDGE_TEST_RUNNER_FAIL_FAST === '1' ||
      mentions('--gtest_fail_fast'),
    runsNoCases:
      isOn('list_tests') || mentions('--gtest_list_tests') || words.some((word) => HELP.test(word)),
    reportBy: value('output') === '' ? undefined : findSettingSource('output'),
    report: value('output') ?? '',
    streams: flags.has('stream_result_to') || sets('GTEST_STREAM_RESULT_TO'),
    slicesBy: findSettingSource('total_shards', 'shard_index'),
    refusesEmptyBy: findSettingSource('fail_if_no_test_selected'),
    slice: total > 1 && index >= 0 ? { index, total } : undefined,
    sets,
  };
}

function expandFlagFile(word: string, folder: string): string[] {
  const [, name, path = ''] = FLAG.exec(word) ?? [];
  const file = name === 'flagfile' ? resolve(folder, path) : undefined;
  return file !== undefined && isFile(file) ? (readIfAny(file)?.split('\n') ?? []) : [word];
}
