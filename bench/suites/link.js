import { lab, newUser } from '../../lab/lab.js';
import { importSource } from '../import-source.js';
import { interleave, program, reportRatio } from '../measure.js';

export default async function link() {
  const { env } = newUser();
  process.env.PATH = lab.path;
  const { Links, parseTarget } = await importSource('link/links.ts', 'hops/target.ts');
  const ssh = program(['ssh', 'h1', 'true'], { env });
  const opened = [];
  const connect = async () => {
    opened.push(new Links({ connectSeconds: 15 }));
    await opened.at(-1).to(parseTarget('ssh:h1')).open();
  };
  const exec = program(['envhop', 'exec', 'ssh:h1', '--', 'true'], { env });
  const [plain, connected, whole] = await interleave(15, ssh, connect, exec);
  await Promise.all(opened.map((links) => links.close()));
  reportRatio('connect a link, against `ssh host true`', connected, plain, 1.3);
  reportRatio('`envhop exec`, with the start of Node', whole, plain);
}
