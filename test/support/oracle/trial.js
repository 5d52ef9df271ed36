// Runs a scenario through the real command: its shards, their merge, and perhaps a rerun and a second merge.
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { PATIENCE_SECONDS, isAlive, readEvents, waitFor } from '../cli.js';
import { COMPANION, TEST } from './install.js';
import { parseLog } from './log.js';
import { hasAct } from './scenario.js';

const DEADLINE_SECONDS = 2;
/** Ends a command that hangs. */
const COMMAND_LIMIT_MS = PATIENCE_SECONDS * 1000;

export class Trial {
  /** One for each command that ran tests: its `log`, its `executions` in the record, and whether it `wasCut`. */
  runs = [];
  /** One for each verdict on the whole test: `exitCode`, `summary`, `junit` and the `runs` that it covers. */
  reports = [];
  /** The command lines, with their exit codes. */
  commands = [];

  #box;
  #scenario;
  #checkout;

  constructor(box, scenario, checkout) {
    this.#box = box;
    this.#scenario = scenario;
    this.#checkout = checkout;
  }

  /** Whether more processes timed out than had got to a case that hangs. */
  get timedOutEarly() {
    return this.runs.some(
      ({ timeouts, log }) => timeouts > log.starts.filter(({ result }) => result === 'hang').length,
    );
  }

  /** `flags` are those that name the scenario's files. `caseSeconds` ends a case that hangs. */
  async run(flags, caseSeconds) {
    const { shards, lanes, retries, rounds, cut, rerun } = this.#scenario;
    const common = ['--gpus', lanes, ...(retries > 0 ? ['--retries', retries] : [])];
    const repeat = rounds > 1 ? ['--repeat', rounds] : [];
    const limits = hasAct(this.#scenario, 'hang') ? ['--case-timeout', caseSeconds] : [];

    if (cut) this.#box.write('spec.stall', '');
    for (let shard = 1; shard <= shards; shard++) {
      const args = [...flags, ...common, ...repeat, ...limits, '--shard', `${shard}/${shards}`];
      this.runs.push(await this.#runShard(`first/${shard}`, args, shard - 1));
    }
    rmSync(this.#box.path('spec.stall'), { force: true });
    if (shards > 1 || this.runs[0].wasCut) await this.#merge('merged', ['first']);
    else this.#addReport('first/1', this.runs[0].exitCode);

    if (!rerun || this.reports[0].exitCode === 0) return;
    const args = ['--rerun', 'first', ...common, ...(rerun.repeats ? repeat : [])];
    this.runs.push({ ...(await this.#runTests('again', args, rerun.elsewhere ? shards : 0)), isRerun: true });
    await this.#merge('final', this.#box.has('again/events.jsonl') ? ['first', 'again'] : ['first']);
  }

  async #runShard(folder, args, machine) {
    const by = this.#scenario.cut?.by;
    if (by !== 'deadline') return this.#runTests(folder, args, machine, by);
    // On a busy machine the deadline can pass before there is a plan, which leaves nothing to rerun.
    for (let seconds = DEADLINE_SECONDS; ; seconds *= 2) {
      const run = await this.#runTests(folder, [...args, '--deadline', seconds], machine);
      const wasCut = run.seconds >= seconds;
      if (!wasCut || run.log.processes.length > 0) return { ...run, wasCut };
      rmSync(this.#box.path(folder), { recursive: true, force: true });
    }
  }

  /** `signal` is sent once a case has stalled. */
  async #runTests(folder, args, machine, signal) {
    const { lanes } = this.#scenario;
    const gpus = Array.from({ length: lanes }, (_, lane) => machine * lanes + lane);
    const offset = this.#box.read('spec.log').length;
    const readLog = () => this.#box.read('spec.log').slice(offset);
    const began = performance.now();

    const subprocess = this.#start(args, folder, { ROCR_VISIBLE_DEVICES: gpus.join() });
    let wasCut = false;
    while (signal && !wasCut && subprocess.exitCode === null && subprocess.signalCode === null) {
      if (readLog().includes(' stall ')) wasCut = process.kill(subprocess.pid, signal);
      else await sleep(20);
    }
    const exitCode = await this.#finish(subprocess, folder);
    const seconds = (performance.now() - began) / 1000;
    // After SIGKILL, the watchdog needs a moment to end the programs.
    await waitFor(
      () => !parseLog(readLog()).processes.some(({ pid }) => isAlive(pid)),
      'the programs to end',
    );

    const events = this.#box.has(`${folder}/events.jsonl`)
      ? readEvents(this.#box.path(folder), 'test-started')
      : [];
    const executions = events.filter(({ name }) => name !== COMPANION.name);
    const endings = events.length > 0 ? readEvents(this.#box.path(folder), 'test-finished') : [];
    const interruptions = endings.filter(({ status }) => status === 'interrupted').length;
    const timeouts = endings.filter(({ status }) => status === 'timeout').length;
    const retirements = events.length > 0 ? readEvents(this.#box.path(folder), 'gpu-retired') : [];
    const voided = retirements.flatMap((event) => event.voided).length;
    const ranWhole = endings.filter(({ ignoredSlice }) => ignoredSlice).length;
    return {
      folder,
      exitCode,
      seconds,
      wasCut,
      executions,
      interruptions,
      timeouts,
      voided,
      ranWhole,
      log: parseLog(readLog()),
    };
  }

  async #merge(folder, inputs) {
    this.#addReport(folder, await this.#finish(this.#start(['merge', ...inputs], folder), folder));
  }

  #addReport(folder, exitCode) {
    const read = (file) =>
      this.#box.has(`${folder}/${file}`) ? this.#box.read(`${folder}/${file}`) : undefined;
    const summary = JSON.parse(read('summary.json') ?? 'null');
    const suites = summary?.suites ?? [];
    const tests = suites.flatMap((suite) => suite.tests);
    const retired = suites.flatMap((suite) => suite.shards).flatMap((shard) => shard.retiredGpus);
    const runs = [...this.runs];
    this.reports.push({
      ...{ folder, exitCode, summary, runs, junit: read('junit.xml') },
      test: tests.find(({ name }) => name === TEST),
      hasRetiredGpu: retired.length > 0,
      hasChecks: runs.some(({ executions }) => executions.some(({ check }) => check)),
      hasSecondChance:
        this.#scenario.rounds === 1 && (this.#scenario.retries > 0 || runs.at(-1).isRerun === true),
      processes: runs.flatMap(({ log }) => log.processes),
      starts: runs.flatMap(({ log, wasCut }) => log.starts.map((start) => Object.assign(start, { wasCut }))),
    });
  }

  #start(args, folder, env = {}) {
    const words = [...args, '--output-dir', folder].map(String);
    this.commands.push([...Object.entries(env).map((pair) => pair.join('=')), ...words].join(' '));
    return this.#box.cli(words, { env, checkout: this.#checkout, all: true, timeout: COMMAND_LIMIT_MS });
  }

  async #finish(subprocess, folder) {
    const { exitCode, signal, all, timedOut } = await subprocess;
    this.#box.write(`console/${folder}.txt`, all);
    if (timedOut) throw new Error(`the command hung: ${this.commands.at(-1)}`);
    this.commands.push(`${this.commands.pop().replaceAll(`${this.#box.dir}/`, '')} => ${exitCode ?? signal}`);
    return exitCode;
  }
}
