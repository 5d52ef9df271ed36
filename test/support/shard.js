// A shard with the one test `t` and no processes, for the code that works out which of its cases to run.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { formatNames } from '../../dist/record/caseFiles.js';
import { findRecords } from '../../dist/record/find.js';
import { itemsOf } from './workItems.js';
import { record, writeAll } from './records.js';

/** A program behind a script that takes no flags: only positions choose its cases. */
export const DRIVER = { takesNames: false };

/**
 * `soFar` is what the run has recorded. The program's cases are the letters of `listing`, unless that is an error to
 * throw. `properties` are those of `t`, `others` are further tests, and `item` replaces fields of the first work item.
 */
export function shardOf(t, options = {}) {
  const { soFar = record(), listing = 'abcd', others = [], rules = {}, settings = {}, share } = options;
  const program = { resumes: true, takesSlices: true, takesNames: true, ...options.program };
  const getAllCases = async () => {
    if (listing instanceof Error) throw listing;
    return [...listing];
  };
  const estimate = () => 60;
  const {
    tests: [test],
    items: [item],
  } = itemsOf([{ name: 't', ...options.properties }, ...others], {
    component: 'blas',
    program,
    estimate,
    rules,
    getAllCases,
  });

  const [own] = findRecords([writeAll(t, soFar, options)]).records;
  const savePortion = ({ reason, selection: { names, slice }, count, fileName }) => {
    if (!names) return { reason, slice, count };
    const namesFile = fileName ?? `portion-${names.join('')}.jsonl`;
    writeFileSync(join(own.folder, namesFile), formatNames(names));
    return { reason, namesFile, count };
  };
  const events = [];
  const warnings = [];
  const services = {
    settings,
    recorder: { record: own, emit: (event) => (events.push(event), own.apply({ at: own.lastAt, ...event })) },
    caseLogs: { savePortion, noteFailure() {} },
    log: { warn: (text) => warnings.push(text) },
  };
  const shares = share && new Map([[test, share]]);
  return { test, program, item: { ...item, shares, ...options.item }, estimate, services, events, warnings };
}

export const byName = (letters) => ({ kind: 'names', names: [...letters] });
export const bySlice = (index, total) => ({ kind: 'slice', slice: { index, total } });

/** Such as `resume cd`, `balance 1/2`, or `retry #3` for one position. It takes a work item's portion or a record's. */
export function describePortion({ reason, selection, namesFile, slice = selection?.slice }) {
  if (slice)
    return `${reason} ${slice.total === 2 ** 31 - 1 ? `#${slice.index}` : `${slice.index}/${slice.total}`}`;
  return `${reason} ${selection?.names.join('') ?? basename(namesFile, '.jsonl').replace('portion-', '')}`;
}

export const describeItem = ({ portion }) => (portion ? describePortion(portion) : 'whole');
