// Reads one test of ctest's JSON listing.
import { resolve } from 'node:path';
import { sum } from '../base/collections.js';
import { type Definition, type ListedTest, propertyValues } from '../model/listedTest.js';
import { escapeListItem, splitList, toBytes } from './cmake.js';
import { type PropertyValue, encodeProperties } from './entries.js';

export interface JsonTest {
  name: string;
  command?: string[];
  properties?: { name: string; value: unknown }[];
}

type ResourceGroups = { requirements: { '.type': string; slots: number }[] }[];
interface AfterMatch {
  timeout: number;
  regex: string[];
}

const NONE: readonly string[] = [];

export function toListedTest(
  entry: JsonTest,
  index: number,
  payload: string,
  definition = definitionFrom(entry),
): ListedTest {
  const properties = new Map(entry.properties?.map(({ name, value }) => [name, value]));
  const list = (name: string): readonly string[] => (properties.get(name) as string[] | undefined) ?? NONE;
  const directory = (properties.get('WORKING_DIRECTORY') as string | undefined) ?? payload;
  const timeout = Number(properties.get('TIMEOUT'));
  const after = properties.get('TIMEOUT_AFTER_MATCH') as AfterMatch | undefined;
  const groups = properties.get('RESOURCE_GROUPS') as ResourceGroups | undefined;
  const processors = properties.get('PROCESSORS');
  // ctest appends the edges that it derives from fixtures.
  const declared = sum(propertyValues(definition, 'DEPENDS'), (value) => splitList(value).length);
  return {
    index,
    name: entry.name,
    command: entry.command,
    workingDirectory: directory.startsWith('/') ? directory : resolve(payload, directory),
    labels: list('LABELS'),
    depends: declared === 0 ? NONE : list('DEPENDS').slice(0, declared),
    fixturesRequired: list('FIXTURES_REQUIRED'),
    fixturesSetup: list('FIXTURES_SETUP'),
    fixturesCleanup: list('FIXTURES_CLEANUP'),
    resourceLocks: list('RESOURCE_LOCK'),
    requiredFiles: list('REQUIRED_FILES'),
    environment: list('ENVIRONMENT'),
    environmentModifications: list('ENVIRONMENT_MODIFICATION'),
    passPatterns: list('PASS_REGULAR_EXPRESSION'),
    failPatterns: list('FAIL_REGULAR_EXPRESSION'),
    skipPatterns: list('SKIP_REGULAR_EXPRESSION'),
    skipCode: properties.get('SKIP_RETURN_CODE') as number | undefined,
    gpuSlots: sum(groups?.flatMap(({ requirements }) => requirements) ?? [], (need) =>
      /^(gpu|gfx)/i.test(need['.type']) ? need.slots : 0,
    ),
    generatesResourceSpec: propertyValues(definition, 'GENERATED_RESOURCE_SPEC_FILE').length > 0,
    timeout: timeout > 0 ? timeout : undefined,
    afterMatch: after && { seconds: after.timeout, pattern: after.regex[0] ?? '' },
    disabled: properties.get('DISABLED') === true,
    willFail: properties.get('WILL_FAIL') === true,
    runSerial: properties.get('RUN_SERIAL') === true,
    resources: (groups ?? processors) === undefined ? undefined : JSON.stringify([groups, processors]),
    definition,
  };
}

/** Rebuilds an unrecorded (`discover_tests()`) test. Every ctest that has that command lists all properties. */
export function definitionFrom({ command = [], properties = [] }: JsonTest): Definition {
  const values = Object.fromEntries(properties.map(({ name, value }) => [name, toCmakeValue(name, value)]));
  return {
    words: command.map(toBytes),
    properties: encodeProperties(values),
  };
}

/** Converts a property's value from the JSON listing back to its CMake form. */
function toCmakeValue(name: string, value: unknown): PropertyValue {
  if (name === 'RESOURCE_GROUPS') {
    return (value as ResourceGroups)
      .map(({ requirements }) => requirements.map((need) => `${need['.type']}:${need.slots}`).join(','))
      .join(';');
  }
  if (name === 'TIMEOUT_AFTER_MATCH') {
    const { timeout, regex } = value as AfterMatch;
    // ctest splits the value, and then its second item, at semicolons.
    return `${timeout};${escapeListItem(regex.map(escapeListItem).join(';'))}`;
  }
  if (name === 'MEASUREMENT')
    return (value as { measurement: string; value: string }[]).map(
      (one) => `${one.measurement}=${one.value}`,
    );
  return value as PropertyValue;
}
