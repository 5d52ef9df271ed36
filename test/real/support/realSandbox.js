// A sandbox whose prefix holds ROCm's real test programs.
import * as fs from 'node:fs';
import { execa } from 'execa';
import { Sandbox } from '../../support/sandbox.js';
import { components } from '../prefix/components.js';
import { realPrefix } from '../prefix/index.js';
import { readGoogleTestXml } from './results.js';

/** The stand-in's architecture, gfx90a, as the KFD topology spells it. */
const GFX90A = 90010;

export class RealSandbox extends Sandbox {
  #bareRuns = 0;
  #countedRuns = 0;

  /** `hip` is `real` or `stand-in`. The prefix is a copy, because rocBLAS's driver writes into its payload. */
  static async open(t, { hip, names, gpus = 0 }) {
    const box = new RealSandbox(t);
    fs.cpSync(await realPrefix({ hip, names }), box.prefix, { recursive: true, verbatimSymlinks: true });
    if (gpus > 0) box.gpus(Array(gpus).fill(GFX90A));
    return box;
  }

  /** Gives a component's full tier other cases, in its payload or in the sets of its driver. */
  setFilter(name, filter) {
    const { command, filters } = components[name];
    const file = command ? 'rocm/bin/rocblas_rtest.json' : `rocm/bin/${name}/CTestTestfile.cmake`;
    this.write(file, this.read(file).replace(filters.full, filter));
  }

  /** `run`, with the number of `starts` of the real programs. The loader counts them, so listings count too. */
  async runCounting(args, { env, ...options } = {}) {
    const folder = `loader-${++this.#countedRuns}`;
    fs.mkdirSync(this.path(folder));
    const loader = { LD_DEBUG: 'files', LD_DEBUG_OUTPUT: this.path(folder, 'pid') };
    const result = await this.run(args, { ...options, env: { ...env, ...loader } });
    const logs = fs.readdirSync(this.path(folder)).map((file) => this.read(`${folder}/${file}`));
    const starts = logs.join('').match(/transferring control: \S*roc[a-z]+-test$/gm)?.length ?? 0;
    return Object.assign(result, { starts });
  }

  /** The flags of an ignore list that leaves these cases out. */
  ignoring(cases) {
    return ['--exclude-from', this.write('ignore.txt', cases.map(({ name }) => `${name}\n`).join(''))];
  }

  /** Starts a component's program on the cases of a tier, with no rocm-ctest, ctest or driver in between. */
  bare(name, { tier = 'full', filter = components[name].filters[tier], args = [], env } = {}) {
    return execa(this.path('rocm/bin', `${name}-test`), [`--gtest_filter=${filter}`, ...args], {
      cwd: this.dir,
      env: { LD_LIBRARY_PATH: this.path('rocm/lib'), OMP_NUM_THREADS: '1', ...env },
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
      all: true,
    });
  }

  /** The result of a bare run to its end, with the `cases` of the program's own XML. */
  async oracle(name, { args = [], ...options } = {}) {
    const xml = this.path(`bare-${++this.#bareRuns}.xml`);
    const result = await this.bare(name, { ...options, args: [...args, `--gtest_output=xml:${xml}`] });
    if (!fs.existsSync(xml)) throw new Error(`${name}-test wrote no XML:\n${result.all.slice(-2000)}`);
    return Object.assign(result, { cases: readGoogleTestXml(xml, name) });
  }
}
