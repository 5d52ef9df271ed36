// Writes tests as the CMake text that ctest loads.
import { SetupError } from '../base/errors.js';
import type { Definition, Property } from '../model/listedTest.js';
import { escapeListItem, formatCall, toBytes } from './cmake.js';

/** A list is for the properties that hold one, such as LABELS or ENVIRONMENT. */
export type PropertyValue = string | number | boolean | readonly string[];

/** Keyed by ctest's property names. Undefined values are left out. */
export type PropertyValues = Readonly<Record<string, PropertyValue | undefined>>;

export interface Entry {
  name: string;
  command: readonly string[];
  properties?: PropertyValues;
}

/** The lines that define a test in a CTestTestfile.cmake. Everything is quoted, so CMake expands and splits nothing. */
export function formatEntry({ name, command, properties = {} }: Entry): string {
  return formatDefinition(name, { words: command, properties: toProperties(properties) });
}

export function formatDefinition(name: string, { words, properties }: Definition): string {
  const added = formatCall('add_test', [name, ...words]);
  if (properties.length === 0) return added;
  // set_tests_properties takes this name for its keyword, however it is quoted.
  if (name === 'PROPERTIES') throw new SetupError('ctest cannot give properties to a test named PROPERTIES');
  return added + formatCall('set_tests_properties', [name, 'PROPERTIES', ...properties.flat()]);
}

/** The properties with their values as `Bytes`, as a `Definition` holds them. */
export function encodeProperties(values: PropertyValues): Property[] {
  return toProperties(values).map(([name, value]) => [name, toBytes(value)]);
}

function toProperties(values: PropertyValues): Property[] {
  return Object.entries(values).flatMap(([name, value = []]): Property[] => {
    // Set a list item by item, which ctest appends. In a joined list, an open bracket would swallow the next item.
    if (typeof value === 'object') return value.map((item) => [name, escapeListItem(item)]);
    return [[name, typeof value === 'boolean' ? (value ? 'ON' : 'OFF') : String(value)]];
  });
}
