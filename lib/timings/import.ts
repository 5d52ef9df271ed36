// Reads durations from the files that ctest and other tools have left behind.
import { XmlElement, parseXml } from '@rgrove/parse-xml';
import { UsageError, describeError } from '../base/errors.js';
import { readUserFile } from '../base/files.js';
import { limits } from '../base/limits.js';
import { parseTimings } from '../plan/timings.js';
import type { Measurement } from './update.js';

/** A JUnit file, a CTestCostData.txt or a timings file, told apart by content. */
export function importMeasurements(file: string, component: string | undefined): Measurement[] {
  const text = readUserFile(file, 'the file', limits.timingsBytes);
  const componentOr = (own: string | undefined): string => {
    const name = own ?? component;
    if (name === undefined)
      throw new UsageError(`${file} does not say which component it is about. Pass --component.`);
    return name;
  };
  if (/^\s*</.test(text)) return fromJunit(text, file, componentOr);
  if (!/^\s*\{/.test(text)) return fromCostData(text, file, componentOr);
  return [...parseTimings(text, file)].flatMap(([own, times]) =>
    [...times].map(([name, { seconds }]) => ({ component: own, name, seconds })),
  );
}

type ComponentOr = (own: string | undefined) => string;

/** Lines of `name runs seconds`, then `---` and the names of the tests that failed. */
function fromCostData(text: string, file: string, componentOr: ComponentOr): Measurement[] {
  const lines = text.split('\n').map((line) => line.trim());
  const end = lines.indexOf('---');
  return lines.slice(0, end < 0 ? undefined : end).flatMap((line, position) => {
    if (line === '') return [];
    const [, name, runs, cost] = /^(.*\S)\s+(\d+)\s+(\d[\d.]*(?:e[-+]?\d+)?)$/i.exec(line) ?? [];
    if (name === undefined || !isSeconds(Number(cost))) {
      throw new UsageError(
        `${file}:${position + 1}: expected "name runs seconds" as in CTestCostData.txt, or a JUnit file`,
      );
    }
    // A test that has never passed is listed with no runs and a cost of 0.
    return Number(runs) === 0 ? [] : [{ component: componentOr(undefined), name, seconds: Number(cost) }];
  });
}

function fromJunit(text: string, file: string, componentOr: ComponentOr): Measurement[] {
  let root: XmlElement | null;
  try {
    // ctest copies control characters from the tests' output into the file.
    root = parseXml(text.trimStart().replace(/[\x00-\x08\x0b\x0c\x0e-\x1f]/g, '')).root;
  } catch (error) {
    throw new UsageError(`${file} is not well-formed XML: ${describeError(error).split('\n')[0] ?? ''}`);
  }
  if (!root?.name.startsWith('testsuite'))
    throw new UsageError(`${file} is not a JUnit file: it has no <testsuite>`);

  const visit = (element: XmlElement, inherited: string | undefined): Measurement[] => {
    const children = childrenOf(element);
    if (element.name !== 'testcase') {
      const properties = children.filter(({ name }) => name === 'properties').flatMap(childrenOf);
      const own = properties.find(({ attributes }) => attributes.name === 'component')?.attributes.value;
      return children.flatMap((child) =>
        visit(child, root.attributes.name === 'rocm-ctest' ? (own ?? inherited) : undefined),
      );
    }
    const { name, time, status } = element.attributes;
    const has = (tag: string): boolean => children.some((child) => child.name === tag);
    if (name === undefined || time === undefined || has('skipped') || has('error')) return [];
    if (status === 'notrun' || status === 'disabled') return [];
    if (time.trim() === '' || !isSeconds(Number(time))) {
      throw new UsageError(
        `${file}: the time of "${name}" is "${time}", not a number of seconds such as 1234.5`,
      );
    }
    return [{ component: componentOr(inherited), name, seconds: Number(time), doubtful: has('failure') }];
  };
  return visit(root, undefined);
}

function childrenOf(element: XmlElement): XmlElement[] {
  return element.children.filter((child) => child instanceof XmlElement);
}

function isSeconds(value: number): boolean {
  return value >= 0 && value <= limits.durationSeconds;
}
