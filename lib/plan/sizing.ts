// Chooses the number of shards for `--target-duration`.
import { memoize } from '../base/collections.js';
import { NEAR_ENOUGH, type Plan, type Workload, planShards, slowestSeconds } from './shards.js';
import type { Estimate } from './timings.js';

/** The limit of a GitHub Actions matrix. Beyond it, a shard's own start-up also outweighs the gain. */
const MOST_CHOSEN_SHARDS = 256;

/** The plan with the fewest shards that meets the target, or else that comes within 1% of the best possible. */
export function planForDuration(workload: Workload, targetSeconds: number, estimate: Estimate): Plan {
  const planFor = memoize((total: number) => planShards(workload, total, estimate));
  const most =
    workload.sliced.length + (workload.divisible?.length ?? 0) > 0
      ? MOST_CHOSEN_SHARDS
      : Math.min(MOST_CHOSEN_SHARDS, workload.dealt.length || 1);
  const shortest = slowestSeconds(planFor(most));
  const goal = shortest <= targetSeconds ? targetSeconds : shortest * NEAR_ENOUGH;

  // Galloping search from the lower bound, total time / goal: usually that many shards or one more suffice.
  let tooFew = Math.min(most, Math.ceil(slowestSeconds(planFor(1)) / goal) || 1) - 1;
  let enough = most;
  for (let step = 1; enough - tooFew > 1; step *= 2) {
    const total = Math.min(tooFew + step, Math.floor((tooFew + enough) / 2));
    if (slowestSeconds(planFor(total)) <= goal) enough = total;
    else tooFew = total;
  }
  return planFor(enough);
}
