import { EnvhopError } from './error.ts';
import { settingsFile } from './folders.ts';
import { readText } from './read-text.ts';

export interface Settings {
  /** How long each hop may take to answer. */
  readonly connectSeconds: number;
}

const DEFAULTS: Settings = { connectSeconds: 15 };

// Checked by hand, and the parser loaded only for a file that exists: `envhop exec` starts through here.
export async function loadSettings(): Promise<Settings> {
  const file = settingsFile();
  const text = readText(file);
  if (text === undefined) return DEFAULTS;
  const { parseToml } = await import('./toml.ts');
  const { version = 1, connect_timeout: seconds = DEFAULTS.connectSeconds, ...rest } = parseToml(text, file);
  const [unknown] = Object.keys(rest);
  if (version !== 1) throw new EnvhopError(`${file}: this envhop reads version = 1. Correct it, or update envhop.`);
  if (unknown !== undefined) {
    throw new EnvhopError(`${file}: unknown setting ${JSON.stringify(unknown)}. The only one is connect_timeout.`);
  }
  if (typeof seconds !== 'number' || !Number.isInteger(seconds) || seconds < 1 || seconds > 600) {
    throw new EnvhopError(`${file}: connect_timeout must be a whole number of seconds from 1 to 600, without quotes.`);
  }
  return { connectSeconds: seconds };
}
