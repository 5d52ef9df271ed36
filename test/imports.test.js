import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import glob from 'fast-glob';
import t from 'tap';
import ts from 'typescript';
import { root } from './support/cli.js';

/** Each circle among the sources, which are given by path, as the files on it. Types and import() count. */
function circlesIn(sources) {
  const importsOf = (file) =>
    ts
      .preProcessFile(sources.get(file))
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, '.ts')));
  const circles = [];
  const seen = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file].join(' -> '));
    if (seen.has(file)) return;
    seen.add(file);
    for (const imported of importsOf(file)) visit(imported, [...trail, file]);
  };
  for (const file of sources.keys()) visit(file, []);
  return circles;
}

t.test('every kind of import can close a circle', async (t) => {
  const sources = new Map([
    ['a.ts', "import type { B } from './x/b.js';"],
    ['x/b.ts', "export { c } from '../c.js';"],
    ['c.ts', "export const c = () => import('./a.js');"],
  ]);
  t.same(circlesIn(sources), ['a.ts -> x/b.ts -> c.ts -> a.ts']);
});

t.test('lib/ has no import circle', async (t) => {
  const files = glob.sync('lib/**/*.ts', { cwd: root });
  t.ok(files.length > 100);
  t.same(circlesIn(new Map(files.map((file) => [file, readFileSync(join(root, file), 'utf8')]))), []);
});
