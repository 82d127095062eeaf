const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** Returns the seconds in a span such as `90s`, `10m` or `1h30m`. */
export function parseDuration(text: string): number | undefined {
  const span = text.toLowerCase().replaceAll(' ', '');
  if (!/^(\d{1,9}[smhdw]){1,5}$/.test(span)) return undefined;
  const parts = [...span.matchAll(/(\d+)(\D)/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
}

/** A span in its two largest units, such as `8h` or `1h30m`. */
export function formatDuration(seconds: number): string {
  const counts = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const first = counts.findIndex((count) => count > 0);
  const parts = counts.map((count, index) => (count > 0 && index <= first + 1 ? `${count}${'dhms'[index]}` : ''));
  return parts.join('') || '0s';
}
