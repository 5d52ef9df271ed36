// Keeps the processes of one test from overwriting each other's --gtest_output file.
import { hash } from 'node:crypto';
import { basename, extname } from 'node:path';
import type { CaseSelection } from '../../model/cases.js';
import type { TestCommand } from '../framework.js';
import type { LaunchContext } from '../program.js';
import type { GoogleTestSettings } from './settings.js';

export const REPORT_NOTICES = {
  moved:
    'its cases ran in several processes, so look beside its --gtest_output file for those with .slice- or .cases- in the name',
  shared:
    'its --gtest_output file holds the cases of only one of its processes; junit-cases.xml has them all',
  unwritten:
    'a process ended before GoogleTest wrote its --gtest_output file; junit-cases.xml has the cases that ran',
};

/** Undefined if the report file is not at risk. `partialContext` is given if the process runs only some cases. */
export function chooseReportHandling(
  takesFlags: boolean,
  { owesFiles }: TestCommand,
  { reportBy, report }: GoogleTestSettings,
  partialContext: LaunchContext | undefined,
): keyof typeof REPORT_NOTICES | undefined {
  const { followUp, cores } = partialContext ?? {};
  // A device such as /dev/stdout cannot be overwritten.
  if (!reportBy || !(followUp === true || cores !== undefined) || report.includes(':/dev/')) return undefined;
  const canMove = report !== '' && (takesFlags || reportBy === 'variable');
  return canMove && (followUp === true || !owesFiles) ? 'moved' : 'shared';
}

/** The value of --gtest_output that gives this selection its own file, beside the file that the test asks for. */
export function renameReport(
  selection: CaseSelection,
  { report }: GoogleTestSettings,
  program: string,
): string {
  const part =
    selection.kind === 'slice'
      ? `slice-${selection.slice.index + 1}-of-${selection.slice.total}`
      : `cases-${hash('sha256', selection.names.join('\0')).slice(0, 8)}`;
  const [, format = '', path = `test_detail.${format}`] = /^([^:]*)(?::(.*))?$/s.exec(report) ?? [];
  // Given a folder, GoogleTest picks a free name at start-up but writes at exit, so two lanes would pick the same.
  const file = /(^|\/)$/.test(path) ? `${path}${basename(program)}.${format}` : path;
  const ending = extname(file);
  return `${format}:${file.slice(0, file.length - ending.length)}.${part}${ending}`;
}
