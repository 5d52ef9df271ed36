import t from 'tap';
import { filterWithoutOthers, compileFilter } from '../../../dist/frameworks/googletest/filter.js';

const all = Array.from({ length: 50_000 }, (_, n) => `S${n % 10}.c${n}`);

t.test('a filter of most cases names the others, and selects the same', async (t) => {
  for (const own of ['*', 'S*-S3.*', '-S3.*']) {
    const listed = all.filter(compileFilter(own));
    const names = listed.filter((_, at) => at % 1000 > 0);
    const filter = filterWithoutOthers(names, own, listed);
    t.ok(filter.length < 1000, own);
    t.ok(all.filter(compileFilter(filter)).join() === names.join());
  }
  t.equal(filterWithoutOthers(all, 'S*', all), 'S*');
});

t.test('not for under half of the cases, or where another has a name that no filter says', async (t) => {
  t.equal(filterWithoutOthers(all.slice(0, 24_000), '*', all), undefined);
  t.equal(filterWithoutOthers(all, '*', [...all, 'S0.c*']), undefined);
});
