// Lays unpacked packages out as TheRock installs ROCm.
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import glob from 'fast-glob';
import { components } from './components.js';

const LIBRARIES = 'usr/lib/x86_64-linux-gnu';
const ROCM_LIBRARY = /^lib(amd|hip|hsa|roc)/;
/** Debian 13 mixes releases of ROCm. This is that of its HIP runtime. */
const ROCM_VERSION = '5.7.1';

/**
 * Debian 13's C library must stay out of `lib`, which goes on LD_LIBRARY_PATH: it would break the machine's programs.
 * The folder's name ends in `lib` because libLLVM looks for its own libraries only in `$ORIGIN/../lib`.
 */
const SYSTEM_LIBRARIES = 'lib/debian/lib';

/** Fills `prefix` with the components of these `names`. `roots` are the folders of the unpacked packages. */
export async function layOut(prefix, { names, roots, withStandIn }) {
  const packagedFiles = (pattern) =>
    roots.flatMap((cwd) => glob.sync(pattern, { cwd, absolute: true, onlyFiles: false }));
  const packagedFile = (pattern) => {
    const [path, ...others] = packagedFiles(pattern);
    if (path === undefined || others.length > 0) throw new Error(`expected one ${pattern} in the packages`);
    return path;
  };

  for (const folder of ['bin', '.info', SYSTEM_LIBRARIES]) {
    fs.mkdirSync(join(prefix, folder), { recursive: true });
  }
  fs.writeFileSync(join(prefix, '.info/version'), `${ROCM_VERSION}\n`);
  for (const library of packagedFiles(`${LIBRARIES}/{,blas/,lapack/}lib*.so.*`)) {
    const name = basename(library);
    fs.symlinkSync(library, join(prefix, ROCM_LIBRARY.test(name) ? 'lib' : SYSTEM_LIBRARIES, name));
  }
  if (withStandIn) await buildHipStandIn(prefix, packagedFile('usr/include/hip'));

  for (const name of names) {
    const { filters, extras = [] } = components[name];
    await addProgram(prefix, `${name}-test`, packagedFile);
    addPayload(prefix, name);
    for (const add of extras) add({ prefix, filters, packagedFile });
  }
}

async function buildHipStandIn(prefix, headers) {
  const source = (name) => fileURLToPath(new URL(`standIns/${name}`, import.meta.url));
  await execa('g++', [
    ...['-std=c++17', '-O1', '-Wall', '-shared', '-fPIC', '-pthread', '-D__HIP_PLATFORM_AMD__'],
    ...['-isystem', join(headers, '..'), source('hip.cpp'), source('faults.cpp')],
    ...['-Xlinker', `--version-script=${source('hip.map')}`, '-Wl,-soname,libamdhip64.so.5'],
    ...['-o', join(prefix, 'lib/libamdhip64.so.5')],
  ]);
}

/** The program needs a newer C library than Debian 12's, so its copy is pointed at Debian 13's loader and libraries. */
async function addProgram(prefix, name, packagedFile) {
  const program = join(prefix, 'bin', name);
  const loader = packagedFile(`${LIBRARIES}/ld-linux-x86-64.so.2`);
  const patchelf = ['--library-path', join(prefix, SYSTEM_LIBRARIES), packagedFile('usr/bin/patchelf')];
  fs.copyFileSync(packagedFile(`usr/libexec/rocm/*/${name}`), program);
  // Unlike a RUNPATH, an RPATH also holds for the libraries that the program loads.
  const rpath = ['--force-rpath', '--set-rpath', `$ORIGIN/../${SYSTEM_LIBRARIES}`];
  await execa(loader, [...patchelf, '--set-interpreter', loader, ...rpath, program]);
  await checkLibraries(prefix, program);
}

/** The loader would fall back on the machine's own copy of a library that packages.js lacks. */
async function checkLibraries(prefix, program) {
  const env = { LD_TRACE_LOADED_OBJECTS: '1', LD_LIBRARY_PATH: join(prefix, 'lib') };
  const { stdout } = await execa(program, { env, extendEnv: false, lines: true });
  const outside = stdout.filter((line) => line.includes(' => ') && !line.includes(` => ${prefix}/`));
  if (outside.length > 0) {
    throw new Error(`${basename(program)} needs libraries that packages.js lacks:\n${outside.join('\n')}`);
  }
}

function addPayload(prefix, name) {
  const { filters, command } = components[name];
  const entries = Object.entries(filters).map(([tier, filter]) => {
    const entry = `${name}-test_${tier}_suite`;
    const words = command?.(tier) ?? [`../${name}-test`, `--gtest_filter=${filter}`];
    // OpenMP threads spin while they wait, which is slow when lanes share a few cores.
    const properties = `LABELS "${tier}" TIMEOUT 1800 ENVIRONMENT "OMP_NUM_THREADS=1"`;
    return (
      `add_test(${entry} ${words.map((word) => `"${word}"`).join(' ')})\n` +
      `set_tests_properties(${entry} PROPERTIES ${properties})\n`
    );
  });
  fs.mkdirSync(join(prefix, 'bin', name));
  fs.writeFileSync(join(prefix, 'bin', name, 'CTestTestfile.cmake'), entries.join(''));
}
