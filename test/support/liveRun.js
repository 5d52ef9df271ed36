// Plays a record to the live display event by event, on a clock that the test moves.
import { mock } from 'node:test';
import { testKey } from '../../dist/model/tests.js';
import { RunRecord } from '../../dist/record/runRecord.js';
import { Progress } from '../../dist/report/progress.js';
import { writeAll } from './records.js';
import { capture } from './reports.js';

/**
 * `builder` holds the whole run. `seconds` are the timings of its tests by name, if it has any. The other options are
 * those of `capture`.
 */
export async function playRun(t, builder, { seconds, width = 1, ...screen } = {}) {
  const record = new RunRecord(`${writeAll(t, builder)}/0`, builder.header);
  const [plan, planned, ...waiting] = builder.events.slice(1);
  for (const event of [plan, planned]) record.apply(event);
  mock.timers.enable({ apis: ['setInterval', 'Date'] });
  t.teardown(() => mock.timers.reset());

  const { terminal, take } = capture(screen);
  const progress = new Progress(terminal);
  const estimates = plan.tests.map(({ name }) => [
    testKey({ component: plan.component, name }, builder.slice),
    seconds?.[name] ?? 1,
  ]);
  await progress.begin({ record, seconds: new Map(estimates), timed: seconds !== undefined, width });

  const play = (isWanted) => {
    const [event] = waiting.splice(waiting.findIndex(isWanted), 1);
    progress.event(event, record.apply({ ...event, at: Date.now() }));
  };
  const playAll = (isWanted) => {
    while (waiting.some(isWanted)) play(isWanted);
  };
  const executionOf = (batch) => record.executions.find((execution) => execution.batch === batch);
  return {
    /** Starts the execution that is at this position in the builder, from 1. */
    start(batch) {
      play((event) => event.batch === batch);
    },
    /** The execution starts this case, after `done` others. */
    startCase(batch, name, done, announced) {
      progress.caseStarted(executionOf(batch), { name, done, announced, at: Date.now() });
    },
    /** Plays its events of one type. */
    tell(type, batch) {
      playAll((event) => event.type === type && event.batch === batch);
    },
    /** Plays all that is left of it, with the cases that it did not reach. */
    finish(batch) {
      playAll((event) => (event.batch ?? event.after?.batch) === batch);
    },
    /** What is printed in that many milliseconds. */
    after(ms) {
      take();
      mock.timers.tick(ms);
      return take();
    },
  };
}
