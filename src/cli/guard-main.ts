// The guard runs before each of a worker's commands, so it is also built alone, as one file that loads quickly.
import { guard } from './guard.ts';

void guard(process.argv.slice(3)).then(process.exit);
