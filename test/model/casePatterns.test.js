import fc from 'fast-check';
import t from 'tap';
import { CasePatterns, escapeCaseName } from '../../dist/model/casePatterns.js';
import { seeded } from '../support/model.js';

const textOf = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });

t.test('patterns match as the same regexes would', async (t) => {
  const property = fc.property(fc.uniqueArray(textOf('a', 'b', '*')), textOf('a', 'b'), (sources, name) => {
    const expected = sources.filter((source) => new RegExp(`^${source.replaceAll('*', '.*')}$`).test(name));
    return `${new CasePatterns(sources).matching(name).sort()}` === `${expected.sort()}`;
  });
  t.doesNotThrow(() => fc.assert(property, seeded(2000)));
});

t.test('an escaped name matches itself and nothing else', async (t) => {
  const names = textOf('a', '*', '\\', '?');
  const property = fc.property(names, names, (name, other) => {
    const patterns = new CasePatterns([escapeCaseName(name)]);
    return patterns.matching(name).length === 1 && patterns.matching(other).length === Number(name === other);
  });
  t.doesNotThrow(() => fc.assert(property, seeded(2000)));
});
