// Writes one archive that runs without an installed Node: the built package, the Node that runs this, and licences.
// Usage: node .ci/archive.js [FOLDER]
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { execaSync } from 'execa';
import glob from 'fast-glob';

const root = resolve(import.meta.dirname, '..');
const manifest = JSON.parse(fs.readFileSync(join(root, 'package.json'), 'utf8'));
const name = `${manifest.name}-${manifest.version}-linux-${process.arch}`;
const archive = resolve(process.argv[2] ?? root, `${name}.tar.gz`);

// It sets no variable and leaves PATH alone, since the tests inherit both. -p keeps bash from running BASH_ENV.
const COMMAND = `#!/bin/bash -p
set -- "$(command -p readlink -f -- "$0")" "$@"
exec "\${1%/*/*}/libexec/node" "\${1%/*/*}/libexec/rocm-ctest/bin/rocm-ctest.js" "\${@:2}"
`;

function refuse(problem) {
  console.error(`cannot make the archive: ${problem}. Run this with an official build of Node.js.`);
  process.exit(1);
}

const sharesLibraries = Object.entries(process.config.variables).some(
  ([key, value]) => key.startsWith('node_shared') && String(value) === 'true',
);
if (sharesLibraries) refuse(`${process.execPath} needs shared libraries that other machines may lack`);
const nodeLicence = ['LICENSE', 'share/doc/nodejs/LICENSE', 'share/doc/node/LICENSE']
  .map((path) => join(dirname(process.execPath), '..', path))
  .find((path) => fs.existsSync(path) && fs.readFileSync(path, 'utf8').startsWith('Node.js is licensed'));
if (!nodeLicence) refuse(`no LICENSE file was installed with ${process.execPath}`);

// What npm would publish, apart from the manual and tsc's output, which only other programs import.
const packaged = glob.sync(
  ['package.json', 'bin/*', 'dist/{bundle,page}/*', 'dist/*.json', 'shards/**', 'lib/**/*.{py,cmake}'],
  { cwd: root },
);
// The modules that run outside the main thread, such as the watchdog's, which lib/ names by their path.
const loadedByPath = glob
  .sync('lib/**/*.ts', { cwd: root, absolute: true })
  .flatMap((file) => [...fs.readFileSync(file, 'utf8').matchAll(/join\(packageRoot, ('dist[^)]*\.js')\)/g)])
  .map(([, parts]) => join(root, ...parts.replaceAll("'", '').split(', ')));
const contents = {
  ...Object.fromEntries(packaged.map((path) => [`libexec/rocm-ctest/${path}`, join(root, path)])),
  'libexec/node': process.execPath,
  LICENSE: join(root, 'LICENSE'),
  'licenses/node.txt': nodeLicence,
  'licenses/npm-packages.txt': join(root, 'dist/bundle/THIRD-PARTY-LICENSES.txt'),
};

const staging = fs.mkdtempSync(join(tmpdir(), 'rocm-ctest-archive-'));
try {
  for (const [path, source] of Object.entries(contents))
    fs.cpSync(source, join(staging, name, path), { dereference: true });
  // Each gets a bundle of its own, since there is no node_modules for what it imports.
  buildSync({
    entryPoints: loadedByPath,
    outbase: root,
    outdir: join(staging, name, 'libexec/rocm-ctest'),
    bundle: true,
    format: 'esm',
    platform: 'node',
  });
  fs.mkdirSync(join(staging, name, 'bin'));
  fs.writeFileSync(join(staging, name, 'bin/rocm-ctest'), COMMAND, { mode: 0o755 });
  fs.mkdirSync(dirname(archive), { recursive: true });
  const forAnyUser = ['--owner=0', '--group=0', '--numeric-owner', '--mode=u+w,go-w,a+rX'];
  execaSync('tar', ['--sort=name', ...forAnyUser, '-czf', archive, '-C', staging, name]);
} finally {
  fs.rmSync(staging, { recursive: true, force: true });
}
console.log(archive);
