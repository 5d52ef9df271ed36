// Scripts in the place of Slurm's commands, for what a real Slurm cannot be made to do on demand.
import { mkdirSync, renameSync } from 'node:fs';
import { execa } from 'execa';
import { cleanEnv } from './cli.js';
import { Sandbox } from './sandbox.js';

const NOTE_CALL = `printf '%s\\000' "\${0##*/}" "$@" >> "$BOX/calls"; printf '\\001' >> "$BOX/calls"`;
/** Numbers the jobs from 1. */
export const ACCEPT = 'echo >> "$BOX/jobs"; grep -c "" "$BOX/jobs"';

/** A sandbox with a payload, and with Slurm's commands first on PATH. The queue is always empty. */
export class LoginNode extends Sandbox {
  constructor(t, tests = ['a', 'b', 'c', 'd']) {
    super(t);
    this.payload('bin/suite', tests);
    mkdirSync(this.path('slurm-bin'));
    this.env.PATH = `${this.path('slurm-bin')}:${cleanEnv.PATH}`;
    this.fake({ sbatch: ACCEPT, squeue: '', scancel: '' });
  }

  /** Replaces each in one step, since the command under test may be about to start it. */
  fake(bodies) {
    for (const [name, body] of Object.entries(bodies))
      renameSync(this.script('next-fake', `${NOTE_CALL}\n${body}`), this.path('slurm-bin', name));
  }

  /** The arguments of each call of the program. */
  calls(program) {
    const calls = this.has('calls') ? this.read('calls').split('\0\x01') : [];
    return calls
      .map((call) => call.split('\0'))
      .flatMap(([name, ...args]) => (name === program ? [args] : []));
  }

  submit(args, options) {
    return this.cli(['submit', '--output-dir', 'out', ...args], options);
  }

  /** Runs a script as a node would, from another folder and with none of the submitter's settings. */
  job(script, env) {
    return execa('bash', [this.path('out/slurm', script)], {
      cwd: '/',
      env: { ...cleanEnv, PATH: this.env.PATH, BOX: this.dir, RAN: this.env.RAN, ...env },
      extendEnv: false,
      reject: false,
    });
  }

  task(id, env) {
    return this.job('task.sh', { SLURM_ARRAY_JOB_ID: '1', SLURM_ARRAY_TASK_ID: `${id}`, ...env });
  }
}
