// Answers as a GoogleTest program does, for the tests that must run without a compiler. It has the cases S.c0 to S.c7.
// The case named by $FAIL fails, and the one named by $CRASH kills the process. Each start is noted in $RAN.
import { once } from 'node:events';
import { appendFileSync, writeFileSync, writeSync } from 'node:fs';
import { connect } from 'node:net';

const { env, argv } = process;
const flag = (name) => argv.findLast((word) => word.startsWith(`--gtest_${name}=`))?.split(/=(.*)/)[1];
const print = (line) => writeSync(1, `${line}\n`);

function selectedCases() {
  const patterns = (flag('filter') ?? '*').replaceAll('*', '.*').replaceAll(':', '|');
  const [wanted, unwanted = ''] = patterns.split('-');
  const matches = (name, pattern) => new RegExp(`^(${pattern})$`).test(`S.${name}`);
  return Array.from({ length: 8 }, (_, at) => `c${at}`)
    .filter((name) => matches(name, wanted || '.*') && !matches(name, unwanted))
    .filter((_, at) => at % Number(env.GTEST_TOTAL_SHARDS ?? 1) === Number(env.GTEST_SHARD_INDEX ?? 0));
}

function list(names) {
  const report = { testsuites: [{ name: 'S', testsuite: names.map((name) => ({ name })) }] };
  writeFileSync(flag('output').slice('json:'.length), JSON.stringify(report, null, 2));
}

async function run(names) {
  if (env.GTEST_SHARD_STATUS_FILE) writeFileSync(env.GTEST_SHARD_STATUS_FILE, '');
  const [host, port] = env.GTEST_STREAM_RESULT_TO.split(':');
  const socket = connect(Number(port), host);
  await once(socket, 'connect');
  const send = (...lines) => new Promise((resolve) => socket.write(`${lines.join('\n')}\n`, resolve));
  await send('gtest_streaming_protocol_version=1.0', 'event=TestProgramStart');
  await send('event=TestIterationStart&iteration=0', 'event=TestCaseStart&name=S');
  print(`[==========] Running ${names.length} tests from 1 test suite.`);
  const failed = names.filter((name) => `S.${name}` === env.FAIL);
  for (const name of names) {
    print(`[ RUN      ] S.${name}`);
    await send(`event=TestStart&name=${name}`);
    appendFileSync(env.RAN, `S.${name}\0`);
    if (`S.${name}` === env.CRASH) process.kill(process.pid, 'SIGKILL');
    const passes = !failed.includes(name);
    if (!passes) {
      print('s.cpp:1: Failure\nwrong sum');
      await send('event=TestPartResult&file=s.cpp&line=1&message=wrong sum');
    }
    print(`${passes ? '[       OK ]' : '[  FAILED  ]'} S.${name} (0 ms)`);
    await send(`event=TestEnd&passed=${Number(passes)}&elapsed_time=0ms`);
  }
  print(`[==========] ${names.length} tests from 1 test suite ran. (0 ms total)`);
  print(`[  PASSED  ] ${names.length - failed.length} tests.`);
  if (failed.length > 0)
    print(`[  FAILED  ] 1 test, listed below:\n[  FAILED  ] S.${failed[0]}\n\n 1 FAILED TEST`);
  const passed = `passed=${Number(failed.length === 0)}`;
  await send(
    `event=TestCaseEnd&${passed}&elapsed_time=0ms`,
    `event=TestIterationEnd&${passed}&elapsed_time=0ms`,
  );
  await send(`event=TestProgramEnd&${passed}`);
  process.exit(failed.length);
}

if (argv.includes('--gtest_list_tests')) list(selectedCases());
else await run(selectedCases());
