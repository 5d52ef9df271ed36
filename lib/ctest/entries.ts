// Writes tests as the CMake text that ctest loads.
import { SetupError } from '../base/errors.js';
import type { ListedTest } from '../model/listedTest.js';
import { quoteCmake, quoteCmakeList } from './scratch.js';

/** A list is for the properties that hold one, such as LABELS or ENVIRONMENT. */
export type PropertyValue = string | number | boolean | readonly string[];

export interface Entry {
  name: string;
  command: readonly string[];
  /** By ctest's names. Those that are undefined are left out. */
  properties?: Readonly<Record<string, PropertyValue | undefined>>;
}

/** Whole lines for a CTestTestfile.cmake. The name, every argument and every item of a list stay text. */
export function formatEntry({ name, command, properties = {} }: Entry): string {
  const pairs = Object.entries(properties).flatMap(([key, value]) =>
    value === undefined ? [] : quoteValues(value).map((quoted) => ` ${quoteCmake(key)} ${quoted}`),
  );
  const added = `add_test(${[name, ...command].map(quoteCmake).join(' ')})\n`;
  if (pairs.length === 0) return added;
  if (name === 'PROPERTIES') throw new SetupError('ctest cannot give properties to a test named PROPERTIES');
  return `${added}set_tests_properties(${quoteCmake(name)} PROPERTIES${pairs.join('')})\n`;
}

/**
 * A copy of a listed test with another command, to follow the payload's tests and run in the original's place.
 *
 * ctest sets properties by name, so no other test of that name may run in the same batch. A fixture's original
 * would run beside its copy if the batch holds a test that requires it.
 */
export function formatDerivedEntry(test: ListedTest, command: readonly string[]): string {
  const listed = (test.properties ?? []).map(({ name, value }) => [name, asWritten(name, value)] as const);
  const properties = { ...Object.fromEntries(listed), WORKING_DIRECTORY: test.workingDirectory };
  return formatEntry({ name: test.name, command, properties });
}

/** ctest adds to a list each time that it is set. In one joined list, an open bracket would swallow the next item. */
function quoteValues(value: PropertyValue): string[] {
  if (typeof value === 'object') return value.map((item) => quoteCmakeList([item]));
  return [quoteCmake(typeof value === 'boolean' ? (value ? 'ON' : 'OFF') : String(value))];
}

/** Turns a value of the JSON listing back into what a test file says. */
function asWritten(name: string, value: unknown): PropertyValue | undefined {
  if (name === 'RESOURCE_GROUPS') {
    const groups = value as { requirements: { '.type': string; slots: number }[] }[];
    return groups
      .map(({ requirements }) => requirements.map((need) => `${need['.type']}:${need.slots}`).join(','))
      .join(';');
  }
  if (name === 'TIMEOUT_AFTER_MATCH') {
    const { timeout, regex } = value as { timeout: number; regex: string[] };
    // ctest splits the value, and then its second item, at semicolons.
    const patterns = regex.map((pattern) => pattern.replaceAll(';', '\\;')).join(';');
    return `${timeout};${patterns.replaceAll(';', '\\;')}`;
  }
  // It only goes to a dashboard.
  if (name === 'MEASUREMENT') return undefined;
  return value as PropertyValue;
}
