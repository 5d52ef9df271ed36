import t from 'tap';
import { slicesWithout } from '../../dist/model/cases.js';
import { randomSource } from '../support/randomPayload.js';

t.test('slices hold each wanted position once, and no avoided one', async (t) => {
  for (let seed = 1; seed <= 100; seed++) {
    const { below, chance } = randomSource(seed);
    const total = 1 + below(4);
    const index = below(total);
    const all = Array.from({ length: 1 + below(300) }, (_, line) => index + line * total);
    const avoided = all.filter(() => chance(0.02));
    const slices = slicesWithout(
      { index, total },
      all.filter((own) => !avoided.includes(own)),
      avoided,
    );
    const times = all.map((position) => slices.filter((own) => position % own.total === own.index).length);
    t.same(
      times,
      all.map((position) => Number(!avoided.includes(position))),
      `seed ${seed}`,
    );
    t.ok(slices.length <= 1 + 9 * avoided.length);
  }
});
