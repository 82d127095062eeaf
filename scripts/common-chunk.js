// The build makes every entry import these, so that they share one chunk. Otherwise each would be a file of its own,
// and every file costs time to load, however small.
import '../src/base/error.ts';
import '../src/base/exit-code.ts';
import '../src/base/folders.ts';
import '../src/base/quote.ts';
import '../src/base/script.ts';
import '../src/base/text.ts';
import '../src/base/trace.ts';
import '../src/base/visible.ts';
import '../src/cli/print.ts';
import '../src/cli/usage.ts';
import '../src/config/read-text.ts';

// A bare import of JSON would be dropped.
export { version as envhopVersion } from '../package.json';
