// Runs the scheduler's tasks on the lanes, and records the scheduler's decisions.
import { unique } from '../base/collections.js';
import { Stop } from '../base/stop.js';
import { generateResourceSpec } from '../ctest/resourceSpec.js';
import { applyChanges } from '../environment/changes.js';
import { countRounds } from '../model/settings.js';
import { toTestId } from '../model/tests.js';
import type { Estimate } from '../plan/timings.js';
import { listMembers } from '../plan/units.js';
import type { LoadedComponent } from '../suite/suite.js';
import { count } from '../text/phrases.js';
import type { Lanes } from './lanes.js';
import {
  type WorkItem,
  type Task,
  getSlice,
  type SchedulerDecision,
  WHOLE_LANE,
} from './schedule/workItem.js';
import { Scheduler } from './schedule/scheduler.js';
import type { Services } from './services.js';
import type { Sweep } from './sweep.js';
import { RunningTask } from './task.js';

interface ExecutorOptions {
  lanes: Lanes;
  sweep: Pick<Sweep, 'next'>;
  mostUnits: number;
  generatorSeconds: number;
  /** Present only with timings. */
  estimate?: Estimate;
}

/** Each watched test of a batch holds a file descriptor until it has run. All lanes together hold at most this many. */
const WATCH_DESCRIPTORS = 256;
/** The more tests a ctest process has, the longer it takes to start each. */
const MOST_UNITS = 1000;

export class Executor {
  private readonly scheduler: Scheduler;
  private readonly running = new Set<RunningTask>();
  private readonly resourceSpecs = new Map<string, Promise<string | undefined>>();
  private wake = (): void => undefined;

  constructor(
    private readonly items: readonly WorkItem[],
    private readonly options: ExecutorOptions,
    private readonly services: Services,
  ) {
    const { lanes, mostUnits, estimate } = options;
    const { untilFailure, maxFailures } = services.settings;
    const mostWatched = Math.ceil(WATCH_DESCRIPTORS / (lanes.pinned.length || 1));
    const isWatched = ({ component, units }: WorkItem): boolean =>
      listMembers(units).some((test) => component.getProgram(test).holdsDescriptor);
    this.scheduler = new Scheduler(items, {
      lanes: lanes.pinned.map(({ number }) => number),
      rounds: countRounds(services.settings),
      untilFailure,
      timed: estimate !== undefined,
      maxFailures,
      getParallelism: ({ component }) => this.getParallelism(component),
      getMaxUnits: (item) => Math.min(mostUnits, isWatched(item) ? mostWatched : MOST_UNITS),
      lacksGpus: (item, retired) => lanes.explainLack(item, retired),
    });
  }

  /** Returns when every work item has run, or the run is stopped and every process is gone. */
  async run(): Promise<void> {
    const { scheduler, running } = this;
    const { pinned } = this.options.lanes;
    const { signal } = this.services.supervisor;
    // A machine that cannot describe its GPUs should fail now, not when that component's turn comes.
    for (const exclusive of [false, true]) {
      const lanes = exclusive || pinned.length === 0 ? [WHOLE_LANE] : pinned.map(({ number }) => number);
      for (const component of unique(
        this.items.filter((item) => item.exclusive === exclusive).map((item) => item.component),
      ))
        await Promise.all(lanes.map((lane) => this.getResourceSpec(component, lane)));
    }
    for (;;) {
      try {
        this.dispatch();
        if (running.size === 0 && !signal.aborted) {
          scheduler.add(await this.options.sweep.next());
          this.dispatch();
        }
      } catch (error) {
        this.services.stop(error);
      }
      if (running.size === 0) break;
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }

  private dispatch(): void {
    const { scheduler } = this;
    if (!this.services.supervisor.signal.aborted) for (const task of scheduler.assign()) this.start(task);
    for (const decision of scheduler.takeDecisions()) this.record(decision);
  }

  private start(task: Task): void {
    const { scheduler, services } = this;
    const { component } = task.items[0];
    const parallel = this.getParallelism(component);
    const running = new RunningTask(
      task,
      {
        lane: this.options.lanes.get(task.lane, scheduler.retiredLanes),
        parallel,
        resourceSpec: () => this.getResourceSpec(component, task.lane),
        estimateCost: parallel > 1 ? this.options.estimate : undefined,
        onFailure: (item, test, caseName) => {
          const action = scheduler.noteFailure(task, item, test, caseName);
          if (action === 'stop') this.stopAtLimit();
          if (action === 'halt') for (const other of this.running) other.halt();
        },
      },
      services,
    );
    this.running.add(running);
    void running
      .run()
      .then((outcome) => {
        if (!services.supervisor.signal.aborted) scheduler.settle(task, outcome);
      })
      .catch(services.stop)
      .finally(() => {
        this.running.delete(running);
        this.wake();
      });
  }

  private stopAtLimit(): void {
    const failures = count(this.services.settings.maxFailures ?? 0, 'failure');
    this.services.stop(new Stop('max-failures', `stopped after ${failures}, as --max-failures asks`));
  }

  private record(decision: SchedulerDecision): void {
    const { recorder, env } = this.services;
    if (decision.kind === 'stop') this.stopAtLimit();
    else if (decision.kind === 'abandoned') {
      const { batch, tests, message } = decision;
      recorder.emit({ type: 'batch-abandoned', batch, component: tests[0]?.component ?? '', message });
    } else {
      const { lane, evidence, voided } = decision;
      const gpu = this.options.lanes.describeGpu(lane, env);
      const ids = voided.map(({ batch, item, test }) => ({
        ...toTestId(test),
        slice: getSlice(item, test),
        batch,
      }));
      recorder.emit({ type: 'gpu-retired', ...gpu, evidence, voided: ids });
    }
  }

  private getResourceSpec(component: LoadedComponent, number: number): Promise<string | undefined> {
    // ctest runs nothing when it is given a spec and a test that generates one.
    if (component.tests.some((test) => test.generatesResourceSpec)) return Promise.resolve(undefined);
    const { lanes, generatorSeconds } = this.options;
    const lane = lanes.get(number, this.scheduler.retiredLanes);
    const key = `${number} ${lane.gpus.join()} ${component.name}`;
    // Tests read a resource's id as a device number, which only the lane's own environment can tell.
    const spec =
      this.resourceSpecs.get(key) ??
      generateResourceSpec(
        { ...component.target, env: applyChanges(component.env, lane.changes) },
        this.services.supervisor,
        generatorSeconds,
      );
    this.resourceSpecs.set(key, spec);
    return spec;
  }

  private getParallelism({ rules }: LoadedComponent): number {
    return rules.serial ? 1 : (this.services.settings.parallel ?? rules.parallel ?? 1);
  }
}
