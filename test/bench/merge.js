// Running 64 real shards would load the payload 128 times, so the records are copies of one real run's events.
import { readEvents } from '../support/cli.js';
import { note, profileOurs, withSandbox } from './measure.js';

const SHARDS = 64;
const TESTS = 50_000;
const PART = 500;

export const merge = () =>
  withSandbox(async (box) => {
    box.payload('bin/p', ['a']);
    const real = Object.fromEntries(readEvents((await box.run()).out).map((event) => [event.type, event]));
    const like = (type, fields) => JSON.stringify({ ...real[type], ...fields });

    const names = Array.from(
      { length: TESTS },
      (_, n) => `Unit_hipMemcpy_${n} - Params<uint64_t, Ptr::Device>`,
    );
    const shards = Array.from({ length: SHARDS }, (_, k) => names.filter((_, n) => n % SHARDS === k));
    const parts = shards.flatMap((own, k) =>
      [own.slice(0, PART), own.slice(PART)].map((some) => ({
        shard: k + 1,
        tests: some.map((name) => ({ name })),
      })),
    );
    const plan = parts
      .map((part, n) => like('plan-part', { ...part, part: n + 1, of: parts.length }))
      .join('\n');
    for (const [k, own] of shards.entries()) {
      const results = own.flatMap((name, n) => {
        const at = real['test-started'].at + 100 * n;
        return [
          like('test-started', { name, at, log: `logs/${n}.log` }),
          like('test-finished', { name, at: at + 90, seconds: 0.09 }),
        ];
      });
      const header = like('run-started', { runId: `run-${k}`, shard: { index: k + 1, total: SHARDS } });
      box.write(
        `shards/${k}/events.jsonl`,
        `${[header, plan, like('planned'), ...results, like('run-finished')].join('\n')}\n`,
      );
    }
    const { seconds, megabytes } = await profileOurs(box, ['merge', 'shards']);
    note('merging 64 shards of 50,000 tests in all', seconds, ' s', 5);
    note('  peak memory', megabytes, ' MB', 500);
  });
