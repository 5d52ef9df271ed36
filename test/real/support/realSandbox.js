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

  /** `hip` is `real` or `stand-in`. The prefix is a copy, because rocBLAS's driver writes into its payload. */
  static async open(t, { hip, gpus = 0 }) {
    const box = new RealSandbox(t);
    fs.cpSync(await realPrefix({ hip }), box.prefix, { recursive: true, verbatimSymlinks: true });
    if (gpus > 0) box.gpus(Array(gpus).fill(GFX90A));
    return box;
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
