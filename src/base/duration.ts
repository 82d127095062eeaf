const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** Returns the seconds in a span such as `90s`, `10m` or `1h30m`. */
export function parseDuration(text: string): number | undefined {
  const span = text.toLowerCase().replaceAll(' ', '');
  if (!/^(\d{1,9}[smhdw]){1,5}$/.test(span)) return undefined;
  const parts = [...span.matchAll(/(\d+)(\D)/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
}
