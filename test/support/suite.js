import { Sandbox } from './sandbox.js';

/** A test fails while its name is in $FAIL, and skips while it is $SKIP. */
export function suite(t) {
  const box = new Sandbox(t);
  const sh = 'case " $FAIL " in *" $0 "*) echo "$0 broke"; exit 1;; esac; [ "$SKIP" != $0 ] || exit 77';
  box.payload(
    'bin/p',
    ['a', 'b', 'c', 'd'].map((name) => ({ name, sh, SKIP_RETURN_CODE: 77, LABELS: ['quick', 'full'] })),
  );
  const shard = (spec, out, args = [], env = {}) => box.run(['--shard', spec, ...args], { out, env });
  return { box, shard, merge: (...args) => box.run(['merge', ...args]) };
}
