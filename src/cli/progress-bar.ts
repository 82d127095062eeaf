import { formatBytes } from '../base/text.ts';
import type { Progress } from '../machine/copy.ts';

const BAR_COLUMNS = 24;

/** One line on stderr, drawn again in place. */
export function progressBar(): { show(progress: Progress): void; clear(): void } {
  const started = performance.now();
  return {
    show({ bytes, files, totalBytes }) {
      const rate = `${formatBytes((bytes / (performance.now() - started)) * 1000)}/s`;
      const parts = [totalBytes && bar(bytes / totalBytes), formatBytes(bytes), rate, files > 1 && `${files} files`];
      const line = parts.filter(Boolean).join('  ');
      process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
    },
    clear: () => void process.stderr.write('\r\x1b[K'),
  };
}

function bar(fraction: number): string {
  const share = Math.min(fraction, 0.99);
  const filled = '█'.repeat(Math.round(share * BAR_COLUMNS));
  return `${filled.padEnd(BAR_COLUMNS, '░')} ${String(Math.floor(share * 100)).padStart(2)}%`;
}
