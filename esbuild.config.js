// The command runs from a bundle, because loading its dependencies file by file costs every run about
// 400 ms. Splitting keeps each command's imports lazy. Programs import tsc's output instead.
import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { build } from 'esbuild';
import { makeFolder, replaceFile } from './dist/base/files.js';

const outdir = 'dist/bundle';

// In a clone, npx builds before it starts the command, and another shard may be running from these files already.
function install({ outputFiles }) {
  for (const { path, text } of outputFiles) {
    makeFolder(dirname(path));
    replaceFile(path, text);
  }
}

// Loading string-width builds Unicode tables for 30 ms, and yargs measures nothing but our ASCII help.
const lazyStringWidth = {
  name: 'lazy-string-width',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^string-width$/, namespace: 'file' }, ({ resolveDir }) => ({
      path: relative('.', resolveDir),
      namespace: 'lazy',
    }));
    onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      resolveDir: resolve(path),
      contents: `export default (text, options) =>
        /^[ -~]*$/.test(text) ? (text?.length ?? 0) : require('string-width').default(text, options)`,
    }));
  },
};

const bundle = await build({
  write: false,
  entryPoints: ['lib/cli/main.ts'],
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  minifySyntax: true,
  legalComments: 'none',
  metafile: true,
  plugins: [lazyStringWidth],
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
  },
});

// The script and styles that every page holds. The bundle and tsc's output both read them from here.
const page = await build({
  write: false,
  entryPoints: [
    { in: 'lib/report/html/browser/main.ts', out: 'page' },
    { in: 'lib/report/html/browser/history.ts', out: 'history' },
    { in: 'lib/report/html/browser/styles/page.css', out: 'page' },
  ],
  outdir: 'dist/page',
  bundle: true,
  minify: true,
  format: 'iife',
  // The first versions with both light-dark() and :has().
  target: ['chrome123', 'firefox121', 'safari17.5'],
});

install(bundle);
install(page);
const current = new Set(bundle.outputFiles.map(({ path }) => path));
for (const path of readdirSync(outdir).map((name) => resolve(outdir, name)))
  if (path.endsWith('.js') && !current.has(path)) rmSync(path, { force: true });

const packages = new Set(
  Object.keys(bundle.metafile.inputs).flatMap(
    (file) => /^(?!lazy:).*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  ),
);
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`;
});
writeFileSync(`${outdir}/THIRD-PARTY-LICENSES.txt`, notices.join('\n\n'));

const { PARSED_PROFILES_FILE, parseProfile } = await import('./dist/discover/profile/file.js');
const profiles = readdirSync('shards')
  .filter((name) => name.endsWith('.yaml'))
  .map((name) => {
    const text = readFileSync(`shards/${name}`, 'utf8');
    return [text, parseProfile(text, `shards/${name}`).data];
  });
replaceFile(PARSED_PROFILES_FILE, JSON.stringify(profiles));

if (process.argv.includes('--schema')) {
  const { profileJsonSchema } = await import('./dist/discover/profile/schema.js');
  writeFileSync('shards/profile.schema.json', `${JSON.stringify(profileJsonSchema(), null, 2)}\n`);
}
