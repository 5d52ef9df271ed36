import t from 'tap';
import { jsonPieces } from '../../dist/text/json.js';

const list = (length) =>
  Array.from({ length }, (_, n) => (n % 2 ? `"${n}"\n` : { n, none: undefined, more: [n] }));

t.test('the pieces make up what JSON.stringify gives', async (t) => {
  for (const length of [0, 1000, 1001, 3000]) {
    const value = { a: [{ cases: list(length), after: 1 }, list(length)], last: list(length) };
    for (const indent of [0, 2])
      t.ok(
        [...jsonPieces(value, indent)].join('') === JSON.stringify(value, null, indent),
        `${length}, ${indent}`,
      );
  }
});

t.test('no piece holds all of a long list', async (t) => {
  const pieces = [...jsonPieces({ cases: list(20_000) })];
  t.ok(Math.max(...pieces.map(({ length }) => length)) < pieces.join('').length / 10);
});
