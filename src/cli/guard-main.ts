// The guard runs before each of a worker's commands, so it is also built alone, as one file that loads quickly.
import { guard } from './guard.ts';

/** `words` start with "guard". */
export async function main(words: readonly string[]): Promise<void> {
  process.exit(await guard(words.slice(1)));
}
