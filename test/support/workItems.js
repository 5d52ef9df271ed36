// Work items for the scheduler, from tests that exist only by name.
import { assignTestIds } from '../../dist/model/tests.js';
import { Relations } from '../../dist/plan/relations.js';
import { formUnits } from '../../dist/plan/units.js';
import { formWorkItems } from '../../dist/run/schedule/formWorkItems.js';
import { listed } from './model.js';

/** Each of `specs` is a test's name, or its name and properties. All have the same `program`. */
export function itemsOf(
  specs,
  { component: name = 'c', retries = 0, program = {}, estimate = () => 1, ...fields } = {},
) {
  const tests = assignTestIds(
    name,
    specs.map((spec, at) =>
      spec.name ? listed(spec.name, { index: at + 1, ...spec }) : listed(spec, { index: at + 1 }),
    ),
  );
  const relations = new Relations(tests);
  const component = { name, rules: {}, tests, relations, getProgram: () => program, ...fields };
  return {
    tests,
    items: formWorkItems(formUnits(tests, relations), [component], {
      mostUnits: Infinity,
      retries,
      estimate,
    }),
  };
}
