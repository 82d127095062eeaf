import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newUser, writeCodexConfig } from '../../lab/lab.js';
import { startModel } from '../../lab/model.js';
import { interleave, program, report } from '../measure.js';

const COUNT = 10_000;

export default async function sessions() {
  const user = newUser();
  const { text, id } = await realTranscript(user);
  const folder = join(user.env.ENVHOP_HOME, 'sandboxes/bench/history/sessions/2026/01/01');
  mkdirSync(folder, { recursive: true });
  const files = Array.from({ length: COUNT }, () => {
    const own = randomUUID();
    const file = join(folder, `rollout-2026-01-01T00-00-00-${own}.jsonl`);
    writeFileSync(file, text.replaceAll(id, own));
    return file;
  });

  async function measure(size) {
    const list = () => {
      const rows = JSON.parse(execFileSync('envhop', ['sessions', '--json'], { env: user.env, maxBuffer: 1e8 }));
      if (rows.filter((row) => row.prompt === 'Hello').length !== COUNT) throw new Error('The listing is not whole.');
    };
    const listFirst = () => {
      rmSync(join(user.env.ENVHOP_HOME, 'sandboxes/bench/listing.json'), { force: true });
      list();
    };
    const [first, second] = await interleave(3, listFirst, list);
    report(`list 10,000 conversations of ${size}`, `${first.toFixed(0)} ms`, '2 s', first < 2000);
    report('  the second time', `${second.toFixed(0)} ms`, '1 s', second < 1000);
  }
  await measure(`${Math.round(text.length / 1000)} KB`);
  for (const file of files) truncateSync(file, 1e9);
  await measure('1 GB (sparse)');
  rmSync(user.home, { recursive: true });
}

/** One turn of real Codex with the scripted model. */
async function realTranscript(user) {
  const model = await startModel();
  writeCodexConfig(user, { url: model.url });
  const quiet = { env: user.env, cwd: user.project, stdio: 'ignore' };
  await program(['codex', 'exec', '--skip-git-repo-check', 'Hello'], quiet)();
  model.close();
  const folder = join(user.home, '.codex/sessions');
  const file = readdirSync(folder, { recursive: true }).find((name) => name.endsWith('.jsonl'));
  const text = readFileSync(join(folder, file), 'utf8');
  return { text, id: JSON.parse(text.split('\n', 1)[0]).payload.id };
}
