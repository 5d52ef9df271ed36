const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600 };

/** Seconds from `90`, `90s`, `45m`, `2h` or `1h30m`; undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  const trimmed = text.trim().toLowerCase();
  if (/^\d+(\.\d+)?$/.test(trimmed)) return Number(trimmed);
  if (!/^(\d+(\.\d+)?[smh])+$/.test(trimmed)) return undefined;
  let seconds = 0;
  for (const [, amount, unit = 's'] of trimmed.matchAll(/([\d.]+)([smh])/g)) {
    seconds += Number(amount) * (UNIT_SECONDS[unit] ?? 1);
  }
  return seconds;
}

/** `0.42s`, `12.5s`, `3m05s`, `2h`. `parseDuration` reads it back. */
export function formatDuration(seconds: number): string {
  if (seconds < 59.95) return `${Number(seconds.toFixed(seconds < 10 ? 2 : 1))}s`;
  const whole = Math.round(seconds);
  const minor = (amount: number, unit: string): string =>
    amount === 0 ? '' : `${String(amount).padStart(2, '0')}${unit}`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m${minor(whole % 60, 's')}`;
  const minutes = Math.round(whole / 60);
  return `${Math.floor(minutes / 60)}h${minor(minutes % 60, 'm')}`;
}

/** Like `formatDuration`, but in milliseconds below 0.1s, which is where most cases are. */
export function formatCaseTime(seconds: number): string {
  return seconds < 0.1 ? `${Math.round(seconds * 1000)}ms` : formatDuration(seconds);
}

/** `2027-01-02 03:00 UTC`, like the logs of CI systems. */
export function formatTimestamp(moment: number | string): string {
  return `${new Date(moment).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}
