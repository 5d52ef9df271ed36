// The manual's page on profiles has to agree with the schema.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parseProfile } from '../../dist/discover/profile/file.js';
import { profileJsonSchema } from '../../dist/discover/profile/schema.js';
import { root } from '../support/cli.js';

const read = (name) => readFileSync(join(root, 'docs/reference', name), 'utf8');
const page = read('profiles.md');
const schema = profileJsonSchema();

function keysIn(node) {
  if (typeof node !== 'object' || node === null) return [];
  return [...Object.keys(node.properties ?? {}), ...Object.values(node).flatMap(keysIn)];
}

const rowsOf = (text) => [...text.matchAll(/^\| `(\w+)` \|/gm)].map(([, key]) => key);

t.test('the table of keys has exactly the keys of the schema', async (t) => {
  const table = page.split(/^## /m).find((section) => section.startsWith('Keys'));
  t.same(rowsOf(table).sort(), Object.keys(schema.properties).sort());
  const known = new Set(keysIn(schema));
  t.same(
    rowsOf(page).filter((key) => !known.has(key)),
    [],
    'and the other tables invent none',
  );
});

t.test('every nested key is on the page, or on one that it links to', async (t) => {
  const linked = new Set([...page.matchAll(/\]\(([\w-]+\.md)/g)].map(([, name]) => name));
  const text = page + [...linked].map(read).join('');
  t.same(
    keysIn(schema).filter((key) => !text.includes(`\`${key}\``)),
    [],
  );
});

t.test('the examples are valid profiles', async (t) => {
  const examples = [...page.matchAll(/^```yaml\n([^]*?)^```/gm)];
  t.ok(examples.length > 0);
  for (const [, text] of examples) t.doesNotThrow(() => parseProfile(text, 'example'), text.split('\n')[0]);
});
