// Divides the cases of one test into lists of names, for shards and for lanes.
import { findCasePositions } from '../model/cases.js';
import { compareText } from '../text/order.js';
import { hashName } from './caseNames.js';
import type { CaseEstimate } from './caseTimes.js';

/** The minimum weight of a case, so that cases timed at 0 s do not pile up in one list. */
const LEAST_MICROSECONDS = 20;

/**
 * `ways` lists of about equal time, or of equal length without an estimate, each in the order of `names`. Some may be
 * empty. The first holds the longest case. Which list a case is in does not depend on the order of `names`. Cases with
 * the same `groupKey` stay together.
 */
export function divideCases(
  names: readonly string[],
  estimate: Pick<CaseEstimate, 'caseSeconds'> | undefined,
  ways: number,
  groupKey?: (name: string) => string,
): string[][] {
  if (ways === 1) return [[...names]];
  // A name filter cannot tell two cases of the same name apart, so they also form a group.
  const groupIndexes = new Map<string, number>();
  const weights = new Float64Array(names.length);
  const groups = new Uint32Array(names.length);
  for (const [position, name] of names.entries()) {
    const key = groupKey?.(name) ?? name;
    const group = groupIndexes.get(key) ?? groupIndexes.size;
    groupIndexes.set(key, group);
    groups[position] = group;
    // Integers, because a floating-point sum would depend on the order of `names`.
    const weight = Math.max(LEAST_MICROSECONDS, Math.round((estimate?.caseSeconds(name) ?? 0) * 1e6));
    weights[group] = at(weights, group) + weight;
  }

  // Ties are broken by hash. In listing order, a periodic parameter grid could put all its slow cases into one list.
  const keys = [...groupIndexes.keys()];
  groupIndexes.clear();
  const hashes = Float64Array.from(keys, hashName);
  const longestFirst = Uint32Array.from(keys.keys()).sort(
    (a, b) =>
      at(weights, b) - at(weights, a) ||
      at(hashes, a) - at(hashes, b) ||
      compareText(keys[a] ?? '', keys[b] ?? ''),
  );

  const loads = new Float64Array(ways);
  const listIndexes = new Uint32Array(keys.length);
  for (const group of longestFirst) {
    let lightest = 0;
    for (let way = 1; way < ways; way++) if (at(loads, way) < at(loads, lightest)) lightest = way;
    loads[lightest] = at(loads, lightest) + at(weights, group);
    listIndexes[group] = lightest;
  }
  const lists = Array.from({ length: ways }, (): string[] => []);
  for (const [position, name] of names.entries()) lists[at(listIndexes, at(groups, position))]?.push(name);
  return lists;
}

/** Divides round-robin, as slices do. When names exceed a program's limit, only such lists can be abbreviated. */
export function divideInOrder(names: readonly string[], listed: readonly string[], ways: number): string[][] {
  const { positions, stride } = findCasePositions(listed, names);
  const lists = Array.from({ length: ways }, (): string[] => []);
  const listIndexes = new Map<string, number>();
  for (const position of positions) {
    const name = listed[position] ?? '';
    const list = listIndexes.get(name) ?? ((position - at(positions, 0)) / stride) % ways;
    listIndexes.set(name, list);
    lists[list]?.push(name);
  }
  // A rerun may ask for a case that is no longer listed. It stays in a list, so that it is reported as missing.
  for (const name of names) if (!listIndexes.has(name)) lists[0]?.push(name);
  return lists;
}

function at(values: ArrayLike<number>, index: number): number {
  return values[index] ?? 0;
}
