// Every report of a record that is written from a list of results, with no run.
import { Writable } from 'node:stream';
import { parseXml } from '@rgrove/parse-xml';
import { printClosingReport } from '../../dist/report/closing.js';
import { reportToGitHub, writeReports } from '../../dist/report/files.js';
import { Terminal } from '../../dist/report/terminal.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { writeShards } from './htmlRecords.js';
import { Sandbox } from './sandbox.js';

/** A terminal, interactive if it has `columns`. `take` returns what was printed since its last call. */
export function capture({ env = {}, columns } = {}) {
  const chunks = [];
  const stream = new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) });
  if (columns) Object.assign(stream, { isTTY: true, columns, rows: 40 });
  return { terminal: new Terminal(stream, stream, env), take: () => chunks.splice(0).join('') };
}

export function closingReport(report, { verbose, folder, ...screen } = {}) {
  const { terminal, take } = capture(screen);
  printClosingReport(terminal, report, { verbose, folder });
  return take();
}

/** The verdict on one shard with these tests. `writeShards` describes them and the options. */
export function reportOf(t, tests, options) {
  const box = new Sandbox(t);
  writeShards(box.path('shards'), [tests], options);
  return { box, report: mergeRecords([box.path('shards')]) };
}

/** The same with all its reports. `texts` are those that people read. */
export function reportsOf(t, tests, options) {
  const { box, report } = reportOf(t, tests, options);
  const log = { error: (message) => t.fail(message) };
  writeReports(report, { folder: box.dir }, log);
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: box.path('step.md') };
  const github = capture({ env });
  reportToGitHub(report, github.terminal, env, log);
  const commands = github.take();
  const texts = {
    console: closingReport(report),
    verbose: closingReport(report, { verbose: true }),
    annotations: decodeURIComponent(commands),
    step: box.read('step.md').replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)),
    junit: parseXml(box.read('junit.xml')).text,
    html: box.read('report.html'),
  };
  const annotations = [...commands.matchAll(/^::(\w+) title=(.*?)::(.*)$/gm)].map((match) => {
    const [level, title, message] = match.slice(1).map(decodeURIComponent);
    return { level, title, message };
  });
  const summary = JSON.parse(box.read('summary.json'));
  const everywhere = (wanted, names = Object.keys(texts)) => {
    for (const name of names) t.ok(texts[name].includes(wanted), `${name} has ${wanted}`);
  };
  return { box, report, texts, annotations, summary, tests: summary.suites[0].tests, everywhere };
}

export const elements = (node, name) =>
  (node.children ?? []).flatMap((child) => (child.name === name ? [child] : elements(child, name)));

/** Each testcase as its name and what it holds, such as `S.c0 failure`. */
export const testcasesIn = (xml) =>
  elements(parseXml(xml), 'testcase').map(({ attributes, children }) =>
    [attributes.name, ...children.map(({ name }) => name)].join(' '),
  );

/** The fields of a failed case with this cause. */
export const because = (kind, summary, message = `${summary}, it said`) => ({
  message,
  diagnosis: { kind, summary, line: message.split('\n')[0] },
});
