// Turns the cases that pytest collected into tests. It looks at nothing of the machine, so all shards agree.
import { groupBy } from '../../base/collections.js';
import type { CollectedCase } from '../../frameworks/pytest/suite.js';
import { compareText } from '../../text/order.js';

export interface CaseGroup {
  name: string;
  /** What pytest is given: a file, or node ids. */
  targets: string[];
  cases: CollectedCase[];
}

/** Several parts for each worker, so that one slow part does not leave the other workers idle. */
const PARTS_PER_WORKER = 2;
/** A part's node ids are command-line arguments. This stays far below Linux's ARG_MAX. */
const NAME_BYTES_PER_PART = 200_000;

export function nodeFile(name: string): string {
  return name.split('::')[0] ?? name;
}

export function hasTestPerCase(file: string, testPerCase: readonly string[]): boolean {
  return testPerCase.some((path) => `${file}/`.startsWith(`${path.replace(/^\.\/|\/+$/g, '')}/`));
}

/**
 * Each file becomes one test, so that Python starts once for it. If the tier asks for several workers, a file with
 * many of the tier's cases is cut into parts. Cases that share a module's or class's fixtures stay in one part.
 */
export function bundleCases(
  cases: readonly CollectedCase[],
  workers: number,
  testPerCase: readonly string[],
): CaseGroup[] {
  const casesPerPart = workers > 1 ? cases.length / (workers * PARTS_PER_WORKER) : Infinity;
  return [...groupBy(cases, ({ name }) => nodeFile(name))].flatMap(([file, own]): CaseGroup[] => {
    if (hasTestPerCase(file, testPerCase))
      return own.map((one) => ({ name: one.name, targets: [one.name], cases: [one] }));
    // The order of a collection can depend on Python's hash seed.
    const groups = [...groupBy(own, ({ group }) => group)].sort(([a], [b]) => compareText(a, b));
    const wanted = Math.min(groups.length, Math.round(own.length / casesPerPart));
    const wholeFile = [{ name: file, targets: [file], cases: own }];
    if (wanted < 2) return wholeFile;
    const nameBytes = Buffer.byteLength(own.map(({ name }) => name).join());
    const total = Math.max(wanted, Math.ceil(nameBytes / NAME_BYTES_PER_PART));
    if (total > groups.length) return wholeFile;
    const partByGroup = new Map(groups.map(([group], index) => [group, index % total]));
    return [...groupBy(own, ({ group }) => partByGroup.get(group) ?? 0)].map(([index, part]) => ({
      name: `${file} (part ${index + 1} of ${total})`,
      targets: part.map(({ name }) => name),
      cases: part,
    }));
  });
}
