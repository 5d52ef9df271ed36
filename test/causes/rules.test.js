// The rules for HIP's bare error numbers and for caught signals, which decide whether a process is poisoned.
import t from 'tap';
import {
  Rulebook,
  pickBestClue,
  describeClue,
  findGpuFault,
  poisonsProcess,
} from '../../dist/causes/rulebook.js';
import { equality } from '../support/assertions.js';

const rulebook = new Rulebook('suite', [], {});

function diagnose(message) {
  const [clues] = rulebook.search([`/src/a.cpp:3: Failure\n${message}\n`]);
  return describeClue(pickBestClue(clues));
}

const SUCCESS = ['hipSuccess', 0];

t.test('a number in an assertion is an error of HIP only against hipSuccess', async (t) => {
  for (const [one, other, kind] of [
    [['(hipFree)(d)', 700], SUCCESS, 'gpu-memory-fault'],
    [['status', 719], SUCCESS, 'gpu-kernel-error'],
    [['status', 7000], SUCCESS, 'library-error'],
    [['status', 1700], SUCCESS, 'library-error'],
    [['status', 7190], SUCCESS, 'library-error'],
    [['status', 1], SUCCESS, 'library-error'],
    [['rows', 700], ['expected', 0], 'assertion'],
    [['hipGetSize()', 719], ['size', 720], 'assertion'],
  ]) {
    const messages = [equality(one, other), equality(other, one)];
    const trimmed = messages.map((message) => message.replace(/^ +/gm, ''));
    t.strictSame(
      [...messages, ...trimmed].map((message) => diagnose(message).kind),
      Array(4).fill(kind),
      `${one[1]} against ${other[0]}, in either order and with trimmed lines`,
    );
  }
  const [hip, sizes] = [equality(SUCCESS, ['status', 1]), equality(['n', 1], ['rows', 700])];
  const invalid = 'a call returned 1 in place of hipSuccess';
  t.equal(diagnose(`${hip}\n${sizes}`).summary, invalid, 'not against that of an earlier assertion');
  t.equal(diagnose(`${sizes}\n${hip}`).summary, invalid, 'or of a later one');
});

t.test('a number in a message is one only after a word of HIP on its line', async (t) => {
  for (const [message, kind] of [
    ['hipMemGetInfo failure with error 700', 'gpu-memory-fault'],
    ['HIP error code: 719', 'gpu-kernel-error'],
    ['hipMemcpy returned error code 700.', 'gpu-memory-fault'],
    ['hipMemGetInfo failure with error 7000', undefined],
    ['hipMalloc failure with error 2', undefined],
    ['relative error 700', undefined],
    ['hipblas_gemm: max error 700.5 exceeds tolerance', undefined],
    ['chip temperature error 700', undefined],
    ['hipMalloc is done\nrelative error 700', undefined],
    ['hipMalloc: 700 MiB do not fit', undefined],
  ])
    t.equal(findGpuFault(message)?.kind, kind, message);
});

t.test('a caught signal poisons its process, as a fault of the GPU does', async (t) => {
  for (const [message, summary, poisons] of [
    ['Received Segmentation fault signal', 'it caught a signal (Segmentation fault)', true],
    ['Received Aborted signal', 'it caught a signal (Aborted)', true],
    ['Received Floating point exception signal', 'it caught a signal (Floating point exception)', true],
    ['hipErrorIllegalAddress', 'a GPU memory fault', true],
    ['hipErrorOutOfMemory', 'the GPU ran out of memory', false],
    [
      'Received uncaught exception: rocblas_status_invalid_size',
      'a call returned rocblas_status_invalid_size',
      false,
    ],
    ['Received the wrong signal', 'an assertion failed at a.cpp:3', false],
  ]) {
    const found = diagnose(message);
    t.strictSame([found.summary, poisonsProcess(found)], [summary, poisons], message);
  }
});
