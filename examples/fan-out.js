// Runs one shell line in several targets at once, and prints each one's output under its name.
//
//   node examples/fan-out.js 'df -h /' ssh:web1 ssh:web2 ssh:web2+docker:app
import { connect, EnvhopError } from 'envhop';

const LIMIT_MS = 120_000;

const [line, ...targets] = process.argv.slice(2);
if (targets.length === 0) {
  console.error('Usage: node fan-out.js LINE TARGET...');
  process.exit(2);
}

async function runIn(target) {
  const signal = AbortSignal.timeout(LIMIT_MS);
  const box = await connect(target, { signal });
  try {
    return await box.run(line, { signal });
  } finally {
    await box.close();
  }
}

// One target that fails must not hide the others' results.
async function report(target) {
  try {
    const { stdout, stderr, exitCode } = await runIn(target);
    return { ok: exitCode === 0, text: `== ${target}: exit ${exitCode}\n${stdout}${stderr}` };
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    return { ok: false, text: `== ${target}: ${error.code}\n${error.message}` };
  }
}

const reports = await Promise.all(targets.map(report));
for (const { text } of reports) console.log(text.trimEnd());
process.exitCode = reports.every(({ ok }) => ok) ? 0 : 1;
