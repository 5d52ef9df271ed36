// Tests as the pure planner sees them, and the settings of every property test.
import fc from 'fast-check';

/** Fixed, so that a failure repeats. */
export const seeded = (numRuns = 200) => ({ seed: 20261225, numRuns });

export const anyName = fc.oneof(
  fc.string({ unit: 'binary', minLength: 1, maxLength: 12 }).map((name) => name.replaceAll('\0', '0')),
  fc.constantFrom('a', 'b', '__proto__', 'two\nlines', 'x;y', '${z}'),
);

export function listed(name, fields = {}) {
  const lists = [
    'labels',
    'depends',
    'fixturesRequired',
    'fixturesSetup',
    'fixturesCleanup',
    'resourceLocks',
  ];
  const patterns = ['passPatterns', 'failPatterns', 'skipPatterns'];
  const empty = [...lists, ...patterns, 'environment', 'environmentModifications'].map((key) => [key, []]);
  return {
    index: 1,
    name,
    command: ['true'],
    workingDirectory: '/',
    gpuSlots: 0,
    ...Object.fromEntries(empty),
    ...fields,
  };
}
