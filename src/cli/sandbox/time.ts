/** Such as `2026-01-02 12:04`, in this machine's time zone. */
export function localMinute(text: string | null): string {
  const time = new Date(text ?? Number.NaN);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return Number.isNaN(shifted.getTime()) ? 'at a time unknown' : shifted.toISOString().slice(0, 16).replace('T', ' ');
}
