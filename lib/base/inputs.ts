// The types by which the stages receive environment variables, settings and a logger.
export type Environment = Readonly<Record<string, string | undefined>>;

/** A setting, with the flag or variable that gave it, for error messages. */
export interface Sourced<T> {
  value: T;
  source: string;
}

/** The part of pino that the stages use. */
export type Log = Record<'debug' | 'info' | 'warn' | 'error', LogMethod>;

interface LogMethod {
  (message: string): void;
  (fields: object, message: string): void;
}

/** A blank variable counts as unset: GitHub passes empty inputs that way. */
export function readVariable(env: Environment, name: string): Sourced<string> | undefined {
  const value = env[name];
  return value === undefined || value.trim() === '' ? undefined : { value, source: name };
}
