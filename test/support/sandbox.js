// A temporary folder with a prefix in it, and the means to fill that with real payloads.
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { rocmCtest } from './cli.js';

const bracket = (text) => `[===[\n${text}]===]`;

/**
 * CMake code for tests. A test is a name, or an object with a `name`, and a shell script `sh` or else a whole
 * `command`. Its other keys are properties. By default a test only notes that it ran, which `ran()` reads.
 */
export function cmakeFor(tests) {
  const lines = tests.map((test) => {
    const { name, sh = '', command, ...properties } = typeof test === 'string' ? { name: test } : test;
    const words = command ?? ['sh', '-c', `printf '%s\\000' "$0" >> "$RAN"; ${sh}`, name];
    const settings = Object.entries(properties).map(
      ([key, value]) => `${key} ${bracket([value].flat().join(';'))}`,
    );
    const set =
      settings.length > 0 ? `set_tests_properties(${bracket(name)} PROPERTIES ${settings.join(' ')})\n` : '';
    return `add_test(${[name, ...words].map(bracket).join(' ')})\n${set}`;
  });
  return lines.join('');
}

export class Sandbox {
  #runs = 0;

  /** `t` is a tap test, or anything else with `teardown`. */
  constructor(t) {
    this.dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'rocm-ctest-test-')));
    t.teardown(() => fs.rmSync(this.dir, { recursive: true, force: true }));
    this.prefix = this.path('rocm');
    this.reset();
    /** The environment of every command. Tests can reach the sandbox as $BOX. */
    this.env = { ROCM_PATH: this.prefix, TMPDIR: this.path('tmp'), BOX: this.dir, RAN: this.path('ran') };
  }

  /** Leaves nothing but an empty prefix. */
  reset() {
    for (const name of fs.readdirSync(this.dir)) fs.rmSync(this.path(name), { recursive: true });
    for (const folder of ['rocm/lib', 'rocm/bin', 'tmp'])
      fs.mkdirSync(this.path(folder), { recursive: true });
  }

  path(...parts) {
    return join(this.dir, ...parts);
  }

  write(path, content, mode) {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), content, { mode });
    return this.path(path);
  }

  script(path, body) {
    return this.write(path, `#!/bin/sh\n${body}\n`, 0o755);
  }

  read(path) {
    return fs.readFileSync(this.path(path), 'utf8');
  }

  has(path) {
    return fs.existsSync(this.path(path));
  }

  /** A payload at a path below the prefix. `extra` is CMake code that follows the tests. */
  payload(path, tests, extra = '') {
    return dirname(this.write(join('rocm', path, 'CTestTestfile.cmake'), cmakeFor(tests) + extra));
  }

  /** Simulates the KFD topology: one CPU node, and one GPU node for each `gfx_target_version`. */
  gpus(versions) {
    const nodes = 'system/sys/class/kfd/kfd/topology/nodes';
    this.write(`${nodes}/0/properties`, 'cpu_cores_count 8\nsimd_count 0\n');
    this.write('system/dev/kfd', '');
    for (const [index, version] of versions.entries()) {
      const id = 0xabcd000000000000n + BigInt(index);
      const target = version ? `gfx_target_version ${version}\n` : '';
      this.write(
        `${nodes}/${index + 1}/properties`,
        `simd_count 416\n${target}drm_render_minor ${128 + index}\nunique_id ${id}\n`,
      );
      this.write(`system/dev/dri/renderD${128 + index}`, '');
    }
    this.env.ROCM_CTEST_SYSTEM_ROOT = this.path('system');
  }

  /** The names of the tests that have run since the last call, in order. */
  ran() {
    const names = this.has('ran') ? this.read('ran').split('\0').slice(0, -1) : [];
    fs.rmSync(this.path('ran'), { force: true });
    return names;
  }

  /** Any command, started in the sandbox. */
  cli(args, { env, ...options } = {}) {
    return rocmCtest(args, { cwd: this.dir, env: { ...this.env, ...env }, ...options });
  }

  /** `run` or `merge` into a new folder, unless `out` names one. The result's `out` is its path. */
  async run(args = [], { out = `out-${++this.#runs}`, ...options } = {}) {
    const result = await this.cli([...args, '--output-dir', out], options);
    return Object.assign(result, { out: this.path(out) });
  }

  async json(args, options) {
    const { stdout, stderr } = await this.cli([...args, '--json'], options);
    if (stdout === '') throw new Error(stderr);
    return JSON.parse(stdout);
  }

  /** The names that `list` selects. */
  async selected(args = [], options) {
    const { components } = await this.json(['list', ...args], options);
    return components.flatMap(({ tests }) => tests.map(({ name }) => name));
  }
}
