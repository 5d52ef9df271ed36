// Recovers pytest's node ids from its JUnit, which spells a case's file and classes as one dotted `classname`.
import type { XmlElement } from '@rgrove/parse-xml';

const TEST_MODULE = /^test_|_test$/;

/** A project may rename the suite, so test module names count too. In ctest's JUnit, `classname` equals `name`. */
export function isPytestCase(
  suite: XmlElement,
  { attributes: { classname = '', name } }: XmlElement,
): boolean {
  const isInModule =
    classname !== name &&
    /^test/.test(name ?? '') &&
    classname.split('.').some((part) => TEST_MODULE.test(part));
  return suite.attributes.name === 'pytest' || isInModule;
}

/** `tests/test_a.py::TestB::test_c[1]`. Only the older of pytest's two layouts has `file`. */
export function toNodeId({ attributes: { classname = '', name = '', file } }: XmlElement): string {
  const parts = classname.split('.');
  const given = file?.replace(/\.py$/, '').replaceAll('/', '.');
  // An inherited test's `file` is that of its base class.
  if (file !== undefined && `${classname}.`.startsWith(`${given ?? ''}.`))
    return [file, ...parts.slice(given?.split('.').length), name].join('::');
  const found = parts.findLastIndex((part) => TEST_MODULE.test(part));
  const module = found >= 0 ? found : parts.findLastIndex((part) => !/^[A-Z]/.test(part));
  return [`${parts.slice(0, module + 1).join('/')}.py`, ...parts.slice(module + 1), name].join('::');
}
