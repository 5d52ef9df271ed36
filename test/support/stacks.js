// Two prefixes with real compiled libraries. Each library reports its name, and whether it is the bad build.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execaSync } from 'execa';
import { Sandbox, cmakeFor } from './sandbox.js';
import { requireTool } from './tools.js';

const gcc = requireTool('gcc', 'Install gcc');

export const RUNPATH = (path) => ['-Wl,--enable-new-dtags', `-Wl,-rpath,${path}`];
export const RPATH = (path) => ['-Wl,--disable-new-dtags', `-Wl,-rpath,${path}`];

export class Prefix {
  constructor(box, side) {
    this.isBad = side === 'bad';
    this.dir = box.path(`${side} rocm`);
    fs.mkdirSync(this.path('lib'), { recursive: true });
  }

  path(...parts) {
    return join(this.dir, ...parts);
  }

  write(path, text, mode) {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), text, { mode });
    return this.path(path);
  }

  /** lib<name>.so.<major>, a link to a file whose version depends on the side. `name()` returns `value`. */
  library(name, { value = 'BAD', needs = [], flags = [], folder = 'lib', major = 1 } = {}) {
    const soname = `lib${name}.so.${major}`;
    const file = this.path(folder, `${soname}.${this.isBad ? 9 : 4}`);
    this.#compile(file, `int ${name}(void) { return ${value}; }`, needs, [
      '-shared',
      '-fPIC',
      `-Wl,-soname,${soname}`,
      ...flags,
    ]);
    for (const link of [soname, `lib${name}.so`]) fs.symlinkSync(basename(file), this.path(folder, link));
  }

  /** bin/program fails when `fails` is true. `opened(path)` is what the library at that path returns. */
  program(fails, { needs = [], flags = [] } = {}) {
    const source = `
      int opened(const char *path) {
        void *library = dlopen(path, RTLD_NOW);
        if (!library) { puts(dlerror()); exit(9); }
        return ((int (*)(void))dlsym(library, "plugin"))();
      }
      int main(int argc, char **argv) { int failed = ${fails}; if (failed) puts("wrong result"); return failed != 0; }`;
    this.#compile(this.path('bin/program'), source, needs, [...flags, '-ldl']);
  }

  payload(tests = [{ name: 'check', command: ['../program'] }]) {
    this.write('bin/suite/CTestTestfile.cmake', cmakeFor(tests));
  }

  #compile(file, source, needs, flags) {
    fs.mkdirSync(dirname(file), { recursive: true });
    const headers = ['dlfcn', 'stdio', 'stdlib'].map((name) => `#include <${name}.h>\n`).join('');
    const input = `${headers}${needs.map((name) => `int ${name}(void);`).join('')}\n${source}`;
    const folders = ['lib', 'lib64', 'lib/private'].flatMap((folder) => [
      `-L${this.path(folder)}`,
      `-Wl,-rpath-link,${this.path(folder)}`,
    ]);
    const libraries = ['-Wl,--no-as-needed', ...needs.map((name) => `-l${name}`)];
    execaSync(
      gcc,
      ['-xc', '-', `-DBAD=${Number(this.isBad)}`, '-o', file, ...folders, ...libraries, ...flags],
      { input },
    );
  }
}

export class Stacks extends Sandbox {
  /** `fill` is called for each prefix, which has a payload whose test `check` runs bin/program. */
  constructor(t, fill) {
    super(t);
    [this.good, this.bad] = ['good', 'bad'].map((side) => new Prefix(this, side));
    for (const prefix of [this.good, this.bad]) {
      prefix.payload();
      fill(prefix, this);
    }
    this.args = ['isolate', '--good', this.good.dir, '--bad', this.bad.dir, '--test', 'check'];
  }

  /** A third install, whose libraries are the good builds. */
  third(names, options) {
    const prefix = new Prefix(this, 'third');
    for (const name of names) prefix.library(name, options);
    return prefix;
  }

  isolate(args = [], options) {
    return this.json([...this.args, ...args], options);
  }

  /** Changes when anything in either prefix is written, linked to, added or removed. */
  snapshot() {
    return [this.good, this.bad].flatMap((prefix) =>
      ['.', ...fs.readdirSync(prefix.dir, { recursive: true })].map(
        (path) => `${path} ${fs.lstatSync(prefix.path(path)).ctimeMs}`,
      ),
    );
  }
}
