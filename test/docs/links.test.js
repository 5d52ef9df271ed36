import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import glob from 'fast-glob';
import t from 'tap';
import { root } from '../support/cli.js';

const pages = glob.sync(['README.md', 'docs/**/*.md'], { cwd: root });
const proseOf = (page) => readFileSync(join(root, page), 'utf8').replace(/^ *```.*?^ *```$/gms, '');

/** The anchors that GitHub gives the page's headings. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page) {
  return [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    target: path === '' ? page : join(dirname(page), path),
    anchor,
  }));
}

t.test('every relative link leads to a file, and every anchor to a heading', async (t) => {
  const links = pages.flatMap((page) => linksOf(page).map((link) => ({ page, ...link })));
  t.ok(links.length > pages.length, 'links were found');
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(root, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  t.same(links.filter(isBroken), []);
});

t.test('every page is listed in the README or in the index of the reference', async (t) => {
  const listed = ['README.md', 'docs/reference/README.md'].flatMap(linksOf).map(({ target }) => target);
  t.same(
    pages.filter((page) => basename(page) !== 'README.md' && !listed.includes(page)),
    [],
  );
});

t.test('the pages that code, profiles and recipes name exist', async (t) => {
  const files = glob.sync(['lib/**', 'shards/*', 'docs/recipes/*', '.ci/*'], { cwd: root });
  const named = files.flatMap(
    (file) => readFileSync(join(root, file), 'utf8').match(/\bdocs\/[\w/-]+\.md/g) ?? [],
  );
  t.same(
    named.filter((page) => !pages.includes(page)),
    [],
  );
});
